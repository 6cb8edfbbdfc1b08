/* An addr2line that knows nothing and takes no time: the floor for a run of perf that asks one. */
#include <unistd.h>

int main(void)
{
    static const char answer[] = "function\nfile.c:1\n??\n??:0\n";
    char input[4096];
    for (ssize_t count; (count = read(0, input, sizeof input)) > 0;)
        for (ssize_t i = 0; i < count; i++)
            if (input[i] == ',' && write(1, answer, sizeof answer - 1) < 0)
                return 1;
    return 0;
}
