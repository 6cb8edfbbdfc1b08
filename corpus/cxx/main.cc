#include "shapes.h"

#include <cstdio>

__attribute__((always_inline)) inline int innermost(int value)
{
    // A named instruction, so that tests know one address's chain from the source alone.
    __asm__ volatile(".globl probe\nprobe: nop"); // mark: innermost
    return value * 7;
}

template <typename T> __attribute__((always_inline)) inline T middle(T value)
{
    return innermost(value) + 1; // mark: middle
}

__attribute__((noinline)) int outer(int value)
{
    return middle(value) ^ 3; // mark: outer
}

int main(int argc, char **)
{
    std::vector<double> sides(argc + 2, 1.5);
    std::printf("%f %f %d\n", shapes::largest(sides), shapes::total(sides), outer(argc));
}
