// Template arguments, packs, lambdas, expressions and constraints. Compiled, never run.
#include <typeinfo>

struct Item {
    int field;
    int method(int) const;
    void mutate();
    static int shared;
    static constexpr int size = 2;
    using type = int;
    struct Inner {
        static constexpr bool value = true;
    };
    template <class T> struct Rebind {
        using type = T;
    };
    template <class T> static int make();
};
enum Level {
    low = -1,
    high = 1
};
struct Pair {
    int first, second;
};
int global(int);
template <class...> struct List {
};
template <int> struct Count {
};
template <bool, class T = void> struct Enable {
    using type = T;
};

namespace arguments
{
template <auto...> void values();
template <template <class...> class Outer, class T> void wrapped(Outer<T>);
template <class... T> void pack(int, T &&...);
template <class... T> void leading_pack(List<T...>, List<List<T>...>, int);
template <class T, class... Rest> void maybe_empty(List<List<T>, Rest...>);
template <int &, int (&)(int)> void references();
template <int N> void sized(char (&)[N], char (&)[N + 1]);

void use(char (&two)[2], char (&three)[3])
{
    values<1, -2, 3u, 4l, 5ul, 6ll, 7ull, true, false, 'c', short(8), L'w', u'u', low, nullptr>();
    values<&Item::field, &Item::method, &Item::mutate, &Item::shared, global, (int *)nullptr>();
    values<Pair{1, 2}>(), values<>(), references<Item::shared, global>();
    wrapped(List<int>()), pack(0), pack(0, 1, two, global), sized(two, three);
    leading_pack(List<int, char>(), {}, 0), leading_pack<>(List<>(), {}, 0);
    maybe_empty(List<List<int>>());
}
} // namespace arguments

namespace lambdas
{
template <class F> int call(F &&function)
{
    return function(1);
}
inline auto variable = [](int) { return 0; };
struct Holder {
    int member = call([](int) { return 1; });
};
template <class T> int nested(T seed)
{
    return call(
        [&](auto outer) { return call([&](const auto &inner) { return inner + outer + seed; }); });
}
inline int use()
{
    int (*converted)(int) = [](int x) { return x; };
    return call(converted) + call([](auto &&...) { return 2; }) +
           call([]<class T>(T) { return 3; }) + call(variable) + Holder().member + nested('c');
}
int (*keep)() = use;
} // namespace lambdas

namespace expressions
{
// Declares a function whose result type mentions the expression, and makes a symbol of it.
#define MENTION(name, ...)                                                        \
    template <class T, class C> auto name(T n, C c, C *p)->decltype(__VA_ARGS__); \
    auto name##_address = &name<int, Item>;

MENTION(arithmetic, (n + 1) * n - n % (2 * n))
MENTION(bits, (n << 1 | n >> 2) & ~n ^ n)
MENTION(logic, !n || (n > 1 && n <= 2) == (n != 3))
MENTION(assignment, n = n += -n)
MENTION(steps, ++n, n--)
MENTION(choice, n ? p : &c)
MENTION(members, c.field + p->method(n) + (*p).*&C::field + p->*&C::field + p[1].field)
MENTION(calls, global(n) + ::global(n) + C::template make<T>())
MENTION(casts, static_cast<long>(n) + (char)n + T(1) + T() + *reinterpret_cast<T *>(p))
MENTION(more_casts, const_cast<const C *>(p), dynamic_cast<C *>(p))
MENTION(sizes, sizeof(T) + sizeof n + alignof(C))
MENTION(braces, C{n}, Pair{n, 2})
MENTION(allocation, new T, new T(n), ::new C{n}, delete p, delete[] p)
MENTION(throwing, n ? throw n : 0)
MENTION(destruction, p->~C())
MENTION(floats, n + 1.5f + 0.25)
MENTION(scopes, C::size + C::Inner::value)

template <class T> typename T::template Rebind<T>::type dependent(typename T::type);
template <class T> typename Enable<(T::size > 1) && T::Inner::value>::type enabled();
#ifdef __clang__ // GCC 12 cannot mangle these
MENTION(queries, noexcept(T()), typeid(T), typeid(n))
#endif
template <class... T> Count<sizeof...(T)> counted(T...);
template <class... T> auto expanded(T... n) -> decltype(global(n...));
template <int... N> List<Count<(N + ...)>, Count<(... * N)>, Count<(1 - ... - N)>> folded();

void use()
{
    dependent<Item>(0), enabled<Item>();
    counted(1, 'c'), expanded(1), folded<1, 2>();
}
} // namespace expressions

// Clang puts constraints into names from version 18, and GCC from 14.
namespace constraints
{
template <class T>
concept Small = sizeof(T) <= 8;
template <class T, class U>
concept Same = __is_same(T, U);

template <Small T> void declared(T);
template <class T>
requires Small<T> &&(!Same<T, char>)void leading(T);
template <class T> void trailing(T) requires Small<T *>;
template <class T> void spelled_out(T) requires requires(T t)
{
    t.field;
    typename T::type;
    {
        t.method(1)
        } -> Same<int>;
    requires Small<typename T::type>;
};
template <Small auto N, Same<int>... T> void placeholder(T...);
template <class T, typename Enable<Small<T>, int>::type = 0> void defaulted(T);
template <class T> struct Box {
    void member() requires Small<T>;
    template <class U> void both(U) requires Same<T, U>;
    friend void befriended(Box) requires Small<T>
    {
    }
};

inline void use()
{
    declared(1), leading(1), trailing(1), spelled_out(Item()), placeholder<1>(2, 3), defaulted(1);
    Box<int>().member(), Box<int>().both(1), befriended(Box<int>());
    []<Small T, int N = 1>(T, Small auto) requires Small<T *>
    {
    }
    (1, 'c');
}
void (*keep)() = use;
} // namespace constraints
