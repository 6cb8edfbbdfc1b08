// Declarators, operators, special names and clones, for their mangled names. Compiled, never run.
#include <typeinfo>

namespace shapes
{
struct Point {
    int x;
    int row[3];
};
enum class Colour : char {
    red,
    green
};
typedef float Lanes __attribute__((vector_size(16)));

void builtins(bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
              unsigned long, long long, unsigned long long, float, double, long double, ...)
{
}
void extended(wchar_t, char8_t, char16_t, char32_t, __int128, unsigned __int128, decltype(nullptr),
              _Complex double, Lanes, Colour)
{
}
void pointers(const volatile int *, int *const *, char *__restrict *, const Point &, Point &&)
{
}
void arrays(int (*)[3], const char (&)[2][5], int *(*(&)[1])[4], void (*(*)[2])(int), int (*)[])
{
}
void functions(void (*)(), int *(*)(int, ...), void (&)() noexcept, char (*(*)(int))(long),
               int (&(*)())[2])
{
}
void members(int Point::*, int (Point::*)[3], void (Point::*)() const &,
             Point *(Point::*)(int) volatile &&noexcept, void (*(Point::*)())(int))
{
}

template <class T> void (*returns_function(T))(int)
{
    return nullptr;
}
template <class T> T (&returns_array(T (&array)[2]))[2]
{
    return array;
}
template <class T> void qualified(const T &, volatile T *)
{
}
template <class T> void forwarded(T &&, T &)
{
}
template void (*returns_function(char))(int);
template int (&returns_array(int (&)[2]))[2];
template void qualified<const int>(const int &, const volatile int *);
template void qualified<char[4]>(const char (&)[4], volatile char (*)[4]);
template void qualified<void()>(void (&)(), void (*)());
template void forwarded<int &>(int &, int &);
template void forwarded<int &&>(int &&, int &);
} // namespace shapes

namespace operators
{
struct Number {
    Number();
    ~Number();
    operator bool() const;
    operator const char *() &&;
    template <class T> operator T *()
    {
        return nullptr;
    }
    template <class T> bool operator<(T)
    {
        return false;
    }
    template <class T> void operator<<(T)
    {
    }
    void operator()(int);
    void operator[](int);
    Number *operator->();
    void operator co_await();
    static void *operator new[](decltype(sizeof 0));
    static void operator delete(void *);
};
// clang-format off
#define BINARY(op) void operator op(Number, Number) {}
BINARY(+) BINARY(-) BINARY(*) BINARY(/) BINARY(%) BINARY(^) BINARY(&) BINARY(|) BINARY(>>)
BINARY(+=) BINARY(-=) BINARY(*=) BINARY(/=) BINARY(%=) BINARY(^=) BINARY(&=) BINARY(|=) BINARY(<<=)
BINARY(>>=) BINARY(==) BINARY(!=) BINARY(>) BINARY(<=) BINARY(>=) BINARY(<=>) BINARY(&&) BINARY(||)
BINARY(->*)
#define UNARY(op) void operator op(Number) {}
UNARY(+) UNARY(-) UNARY(*) UNARY(&) UNARY(~) UNARY(!) UNARY(++) UNARY(--)
void operator,(Number, Number) {}
// clang-format on
int operator""_km(unsigned long long)
{
    return 0;
}

void use(Number *number)
{
    (void)bool(*number), (void)static_cast<const char *>(Number()), number->operator long *();
    (void)(*number < 1), *number << 'c', (*number)(1), (*number)[1], number->operator->();
    number->operator co_await();
    delete number;
    new Number[2];
}
} // namespace operators

namespace special
{
struct Root {
    explicit Root(int)
    {
    }
    virtual ~Root()
    {
    }
    virtual Root *copy()
    {
        return this;
    }
};
struct Other {
    virtual void run()
    {
    }
};
struct Left : virtual Root {
    Left() : Root(1)
    {
    }
    Left *copy() override
    {
        return this;
    }
};
struct Both : Left, Other {
    Both() : Root(2)
    {
    }
    void run() override
    {
    }
};
struct Heir : Root {
    using Root::Root;
};
struct [[gnu::abi_tag("v2", "wide")]] Tagged
{
    Tagged();
    struct {
        void unnamed()
        {
        }
    } member;
};
int next();
thread_local int per_thread = next();
const int &extended_temporary = next();
auto [first, second] = shapes::Point{next(), {}};

namespace
{
struct Hidden {
    virtual void run()
    {
    }
};
} // namespace

Tagged tagged(
    int which, int (*fallback)() = [] { return 1; })
{
    static int guarded = next();
    struct Local {
        virtual const char *text()
        {
            return typeid(Local *).name();
        }
    };
    if (which) {
        static int guarded = next();
        per_thread += guarded;
    }
    new Both, new Heir(guarded), new Hidden, new Local;
    Tagged().member.unnamed();
    return which ? tagged(fallback()) : Tagged();
}

// With optimisation, GCC clones this one and splits off its cold path.
[[noreturn, gnu::cold]] void fail();
[[gnu::noinline]] static int cloned(const shapes::Point *point, int factor)
{
    if (point->x < 0)
        fail();
    return point->x * factor;
}
int calls_clone(shapes::Point *point)
{
    return cloned(point, 3) + cloned(point + 1, 3);
}
} // namespace special
