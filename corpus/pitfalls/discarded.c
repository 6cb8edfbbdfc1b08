/* The linker drops unused(), and its DWARF then claims addresses from 0 to well past main(). */
volatile unsigned sink;

static inline __attribute__((always_inline)) void bump(unsigned amount)
{
    sink = sink * 31 + amount;
}

#define TIMES_8(step) step step step step step step step step

void unused(void)
{
    TIMES_8(TIMES_8(TIMES_8(bump(1); bump(2); bump(3);)))
}

int main(void)
{ /* mark: main starts */
    sink = 5;
    return (int)sink;
} /* mark: main ends */
