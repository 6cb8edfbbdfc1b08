/* A benchmark whose result is unused, so that the optimizer leaves nothing of it. */
int main(void)
{
    unsigned long sum = 0;
    for (unsigned long i = 0; i < 10000000000; i++)
        sum += i * i;
    (void)sum;
    return 0;
}
