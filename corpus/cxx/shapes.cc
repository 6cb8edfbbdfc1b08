#include "shapes.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

int shapes::Shape::count = 1;

namespace
{
struct Square : shapes::Shape {
    explicit Square(double length) : side(length)
    {
        if (length < 0)
            throw std::invalid_argument("negative side");
        count++;
    }
    double area() const override
    {
        return side * side;
    }
    double side;
};
} // namespace

double shapes::largest(const std::vector<double> &sides)
{
    std::vector<std::unique_ptr<Shape>> all;
    for (double side : sides)
        all.push_back(std::make_unique<Square>(side));
    auto smaller = [](const auto &a, const auto &b) { return a->area() < b->area(); };
    return (*std::max_element(all.begin(), all.end(), smaller))->area() / total(sides);
}
