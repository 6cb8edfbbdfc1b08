// GCC gives none of these inlined functions a linkage name.
int opaque(int);

#define PROBE(name) __asm__ volatile(".globl " name "\n" name ": nop")

namespace shop
{
namespace
{
template <typename T> struct Till {
    struct Drawer;
};

template <typename T> struct Till<T>::Drawer {
    static T open(T key)
    {
        PROBE("in_method");
        return opaque(key);
    }
};
} // namespace

int sell(int price)
{
    auto twice = [](int amount) { // mark: twice
        PROBE("in_twice");
        return opaque(amount) * 2;
    };
    auto outer = [&](auto amount) { // mark: outer
        auto inner = [&] {          // mark: inner
            PROBE("in_inner");
            return opaque(amount) + price;
        };
        return inner() + 1;
    };
    return twice(price) + outer(price) + Till<int>::Drawer::open(price);
}
} // namespace shop
