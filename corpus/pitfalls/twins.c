/* Identical functions for the linker to fold, an alias, and a size that leaves padding. */
__attribute__((noinline)) int first_twin(int value)
{
    return value * 7 + 1; /* mark: first */
}

__attribute__((noinline)) int second_twin(int value)
{
    return value * 7 + 1; /* mark: second */
}

__attribute__((noinline)) int plain(int value)
{
    return value - 5;
}

int __plain_alias(int value) __attribute__((alias("plain")));

/* Also a hexadecimal number. */
__attribute__((noinline)) int add(int value)
{
    return value + 9;
}

int main(int argc, char **argv)
{
    return first_twin(argc) + second_twin(argv[0][0]) + plain(argc) + add(argc);
}
