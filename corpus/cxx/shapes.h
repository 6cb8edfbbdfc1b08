// Both source files use these, so the linker keeps one copy and two units describe it.
#ifndef SHAPES_H
#define SHAPES_H

#include <vector>

namespace shapes
{
struct Shape {
    virtual ~Shape() = default;
    virtual double area() const = 0;
    static int count;
};

template <typename T> __attribute__((noinline)) T total(const std::vector<T> &values)
{
    T sum{};
    for (const T &value : values)
        sum += value;
    return sum;
}

double largest(const std::vector<double> &sides);
} // namespace shapes

#endif
