#include "unit.h"

#include "demangle/itanium/itanium.h"

#include <base/text.h>
#include <pthread.h>
#include <symd/demangle.h>

enum {
    GNU = 0,
    VERBOSE = SYMD_DEMANGLE_HASH,
    LLVM = SYMD_DEMANGLE_LLVM,
    SHORT = SYMD_DEMANGLE_SHORT,
    NO_PARAMS = SYMD_DEMANGLE_NO_PARAMS,
    TYPES = SYMD_DEMANGLE_TYPES,
};

/* The spellings of c++filt -i 2.40 and llvm-cxxfilt 19, except where a comment says otherwise. */
static const struct spellings {
    const char *symbol;
    const char *gnu;
    const char *llvm; /* NULL if the same */
} names[] = {
    /* Declarators. */
    {"_Z1fPFPA3_KiiE", "f(int const (*(*)(int)) [3])", "f(int const (* (*)(int)) [3])"},
    {"_Z1fM1AFPFviEvRE", "f(void (* (A::*)() &)(int))", "f(void (* (A::*)())(int) &)"},
    {"_Z1fM1AA3_i", "f(int (A::*) [3])", "f(int(A::*) [3])"},
    {"_Z1fPA3_A4_PFvvE", "f(void (* (*) [3][4])())", NULL},
    {"_Z1fIiERA3_iv", "int (&f<int>()) [3]", NULL},
    {"_Z1fIKiEvRKT_", "void f<int const>(int const&)", "void f<int const>(int const const&)"},
    {"_Z1fIFvvEEvRKT_", "void f<void ()>(void ( const&)())", "void f<void ()>(void  const(&)())"},
    {"_Z1fIRiEvOT_", "void f<int&>(int&)", NULL},
    {"_Z1fPDoFvvE", "f(void (*)() noexcept)", NULL},
    {"_Z1fPDOLb1EEFvvE", "f(void (*)() noexcept(true))", NULL},
    {"_Z1fPDwicEFvvE", "f(void (*)() throw(int, char))", NULL},
    {"_Z1fM1AKDoDxFvvOE", "f(void (A::*)() transaction_safe noexcept const &&)",
     "f(void (A::*)() const && noexcept)"},
    {"_Z1fCdDv4_fPU3AS1i", "f(double _Complex, float __vector(4), int AS1*)",
     "f(double complex, float vector[4], int AS1*)"},
    {"_Z1fDF16_DnDu", "f(_Float16, decltype(nullptr), char8_t)",
     "f(_Float16, std::nullptr_t, char8_t)"},

    /* Packs, some of them empty. */
    {"_Z1fIJicEEvDpPT_", "void f<int, char>(int*, char*)", NULL},
    {"_Z1fIJEEvDpT_i", "void f<>(, int)", "void f<>(int)"},
    {"_Z1fI1AIiEJEEvv", "void f<A<int>>()", NULL},
    {"_Z1fIiEvDpT_", "void f<int>((int)...)", "void f<int>(int...)"},

    /* Names. */
    {"_ZN1AcvT_IiEEv", "A::operator int<int>()", NULL},
    {"_ZN1AltIiEEvv", "void A::operator< <int>()", "void A::operator<<int>()"},
    {"_Zli2_xPKc", "operator\"\" _x(char const*)", NULL},
    {"_ZN1BCI11AEi", "B::A(int)", "B::B(int)"},
    {"_ZN1AB1aB1bC1Ev", "A[abi:a][abi:b]::A()", NULL},
    {"_ZN1AUt0_E", "A::{unnamed type#2}", "A::'unnamed0'"},
    {"_ZNSdD0Ev", "std::basic_iostream<char, std::char_traits<char> >::~basic_iostream()",
     "std::basic_iostream<char, std::char_traits<char>>::~basic_iostream()"},
    {"_ZZ1fvEs_0", "f()::string literal", NULL},
    {"_ZZ1fIiEvvE1x__12_", "f<int>()::x", "void f<int>()::x"},
    {"_ZDC1a1bE", "[a, b]", NULL},
    {"_ZN1AW3modW3subWP4part1fENS_S2_1BE", "A::f@mod.sub:part(A::B@mod.sub:part)", NULL},
    {"_ZGIW3mod", "initializer for module mod", NULL},

    /* Lambdas, and parameters that a substitution carries into another scope. */
    {"_ZZ1fvENKUlT_E0_clIiEEDaS_", "auto f()::{lambda(auto:1)#2}::operator()<int>(int) const",
     "auto f()::'lambda0'(auto)::operator()<int>(auto) const"},
    {"_ZZ1fvENKUlTyT_T0_E_clIicEEDaS_S0_",
     "auto f()::{lambda<typename $T0>($T0, auto:2)#1}::operator()<int, char>(int, char) const",
     "auto f()::'lambda'<typename $T>($T, auto)::operator()<int, char>($T, auto) const"},
    {"_ZZ1fvENKUlTyTniTtTyETpTyvE_clIiLi1E1AJEEEDav",
     "auto f()::{lambda<typename $T0, int $N1, template<typename> class $TT2, typename... "
     "$T3>()#1}::operator()<int, 1, A>() const",
     "auto f()::'lambda'<typename $T, int $N, template<typename $T0> typename $TT, typename "
     "...$T1>()::operator()<int, 1, A>() const"},
    {"_ZZ1fvEd0_NKUlvE_clEv", "f()::{default arg#2}::{lambda()#1}::operator()() const",
     "f()::'lambda'()::operator()() const"},
    {"_ZZ1fvENUlvE_D1Ev", "f()::{lambda()#1}::~f()", "f()::'lambda'()::~()"},
    {"_Z1gIZ1fIiEvT_E1AEvS1_", "void g<f<int>(int)::A>(f<int>(int)::A)",
     "void g<void f<int>(int)::A>(int)"},
    {"_Z1gIZ1fIiEvOT_E1AEvRS1_", "void g<f<int>(int&&)::A>(int&)",
     "void g<void f<int>(int&&)::A>(int&)"},

    /* Special names and suffixes. */
    {"_ZTC1A0_1B", "construction vtable for B-in-A", NULL},
    {"_ZTch0_v0_n8_N1A1fEv", "covariant return thunk to A::f()", NULL},
    {"_ZTW1x", "TLS wrapper function for x", "thread-local wrapper routine for x"},
    {"_ZGRZ1fvE1x_", "reference temporary #0 for f()::x", "reference temporary for f()::x"},
    {"_ZTAXtl1ALi1EEE", "template parameter object for A{1}", NULL},
    {"_Z1fv.llvm.123", "f() [clone .llvm.123]", "f() (.llvm.123)"},
    {"_Z1fv.llvm.123.cold", "f() [clone .llvm.123] [clone .cold]", "f() (.llvm.123.cold)"},
    {"_Z1fv.isra.0.1", "f() [clone .isra.0.1]", "f() (.isra.0.1)"},

    /* Expressions. */
    {"_Z1fILc65ELmn1ELb0EL1E1EEvv", "void f<(char)65, -1ul, false, (E)1>()", NULL},
    {"_Z1fILf3fc00000ELDn0EEvv", "void f<(float)[3fc00000], (decltype(nullptr))0>()",
     "void f<0x1.8p+0f, nullptr>()"},
    {"_Z1fIXadL_ZN1A1gEvEEXgtLi1ELi2EEEvv", "void f<&A::g, ((1)>(2))>()",
     "void f<&A::g(), (1 > 2)>()"},
    {"_Z1fDTmlplfp_fp0_ngfp_E", "f(decltype (({parm#1}+{parm#2})*(-{parm#1})))",
     "f(decltype((fp + fp0) * -fp))"},
    {"_Z1fDTquppfp_cl1gEixfp_Li0EE", "f(decltype (({parm#1}++)?(g()) : ({parm#1}[0])))",
     "f(decltype(fp++ ? g() : fp[0]))"},
    {"_Z1fDTgsnwfp__ipifp_EE", "f(decltype (::new ({parm#1}) int({parm#1})))",
     "f(decltype(::new(fp) int(fp)))"},
    {"_Z1fDTtl1Adi1xLi1EEE", "f(decltype (A{.x=(1)}))", "f(decltype(A{.x = 1}))"},
    {"_Z1fIJicEEDTsZT_Ev", "decltype (2) f<int, char>()",
     "decltype(sizeof...(int, char)) f<int, char>()"},
    {"_Z1fIJicEEDTfrplstT_Ev", "decltype (((sizeof (int, char))+...)) f<int, char>()",
     "decltype(((sizeof (int), sizeof (char)) + ...)) f<int, char>()"},
    {"_Z1fDTsr1A1BE1xE", "f(decltype (A::B::x))", "f(decltype(A::B::x))"},

    /* GNU reads none of these, so their spelling there is ours. */
    {"_ZL1x.0.0", "x [clone .0.0]", "x (.0.0)"},
    {"_ZGR1x0_", "reference temporary #1 for x", "reference temporary for x"},
    {"_Z1fIiTnT_Li1EEvv", "void f<int, 1>()", NULL},
    {"_Z1fITk1CiEvT_", "void f<int>(int)", NULL},
    {"_Z1fIiEvT_Q1CIT_E", "void f<int>(int) requires C<T>", NULL},
    {"_Z1fIiQ1CIPT0_EEvv", "void f<int>()", NULL},
    {"_Z1fDTrqXfp_NR1CT1AEE", "f(decltype (requires { {{parm#1}} noexcept -> C; typename A; }))",
     "f(decltype(requires { {fp} noexcept -> C; typename A; }))"},
    {"_Z1fDk1C", "f(C auto)", NULL},
    {"_ZN1AF1fEv", "A::f[friend]()", "A::friend f()"},
    {"_ZNH1A1fES_i", "A::f(this A, int)", NULL},
    {"_Z1fUa9enable_ifILi1EEv", "f() [enable_if:1]", NULL},
    {"_Z1fDB8_Ts1A", "f(_BitInt(8), struct A)", NULL},
    {"_Z1fIiEvu7__decayIT_E", "void f<int>(__decay(int))", NULL},
    {"_Z1fDTnxdtfp_dn1AE", "f(decltype (noexcept ({parm#1}.(~A))))",
     "f(decltype(noexcept (fp.~A)))"},
    {"_Z1fDTsoiL_Z1xE4EE", "f(decltype (x.<int at offset 4>))", "f(decltype(x.<int at offset 4>))"},
    {"_Z1fILA3_KcEEvv", "void f<\"<char const [3]>\">()", NULL},

    /* LLVM reads none of these. */
    {"_ZGTt1fv", "transaction clone for f()", NULL},
    {"_Z1fDTsr1AIiE1xE", "f(decltype (A<int>::x))", "f(decltype(A<int>::x))"},
    {"_ZZ1fvENK3$_0clIiEEDaT_", "auto f()::$_0::operator()<int>(int) const", NULL},
    {"_Z1fIiEvDTsrNT_1AE1xES2_", "void f<int>(decltype (int::A::x), decltype (int::A::x))",
     "void f<int>(decltype(int::A::x), decltype(int::A::x))"},
    {"_ZN1AcvT_IiEI1BEEv", "A::operator B<int><B>()", NULL},
    {"_Z1fIIicEEvDpT_", "void f<int, char>(int, char)", NULL},

    /* Neither reads a stub's suffix. */
    {"_Z1fv$got", "f()$got", NULL},

    /* One tool misreads each of these: ~T, alignof, the precedence of /, and a declared pack. */
    {"_Z1fIiEDTclptfp_coT_EEv", "decltype (({parm#1}->(~(int)))()) f<int>()",
     "decltype(fp->(~int)()) f<int>()"},
    {"_Z1fIiEDTatT_ES0_", "decltype (alignof (int)) f<int>(int)",
     "decltype(alignof (int)) f<int>(int)"},
    {"_Z1fDTmifp_dvfp_fp_E", "f(decltype ({parm#1}-({parm#1}/{parm#1})))",
     "f(decltype(fp - fp / fp))"},
    {"_Z1fITpTnmJLm1ELm2EEEv1AIJXspT_EEE", "void f<1ul, 2ul>(A<1ul, 2ul>)", NULL},
};

/* The name, to be freed, or NULL. Buffers have no slack, so that ASan sees any overrun. */
static char *demangle(const char *symbol, size_t length, unsigned flags)
{
    AUTO_FREE char *exact = malloc(length + !length);
    memcpy(exact, symbol, length);
    size_t needed;
    if (!symd_itanium_demangle(exact, length, flags, NULL, 0, &needed))
        return NULL;
    AUTO_FREE char *name = malloc(needed + !needed);
    size_t written = 0;
    assert_true(symd_itanium_demangle(exact, length, flags, name, needed, &written));
    assert_int_equal(written, needed);
    char *terminated = calloc(needed + 1, 1);
    return memcpy(terminated, name, needed);
}

static void check(const char *symbol, unsigned flags, const char *expected)
{
    AUTO_FREE char *name = demangle(symbol, strlen(symbol), flags);
    assert_string_equal(name ? name : symbol, expected ? expected : symbol);
}

TEST(names_have_both_spellings)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        check(names[i].symbol, GNU, names[i].gnu);
        check(names[i].symbol, LLVM, names[i].llvm ? names[i].llvm : names[i].gnu);
    }
}

TEST(only_the_verbose_spelling_expands_standard_typedefs)
{
    check("_ZNSo3putEc", GNU, "std::ostream::put(char)");
    check("_ZNSo3putEc", LLVM | VERBOSE, "std::ostream::put(char)");
    check("_ZNSo3putEc", VERBOSE, "std::basic_ostream<char, std::char_traits<char> >::put(char)");
}

TEST(short_names_come_from_the_parse)
{
    check("_ZNKSt6vectorIiSaIiEE4sizeEv.isra.0", SHORT, "std::vector::size");
    check("_ZN1AltIiEEbT_", SHORT, "A::operator<");
    check("_ZN1AclEv", SHORT, "A::operator()");
    check("_ZN1AB2v24nameB5cxx11Ev", SHORT, "A::name");
    check("_Z1fIiEPFvvET_", SHORT, "f");
    check("_ZN1AcvT_IiEEv", SHORT, "A::operator int");
    check("_ZNSs4sizeEv", SHORT | VERBOSE, "std::string::size");
    check("_ZNSsC1Ev", SHORT, "std::basic_string::basic_string");
    check("_ZN1BCI11AEi", SHORT, "B::B");
    check("_ZZ1fIiEvT_ENKUlS0_E0_clEi", SHORT, "f::{lambda#2}::operator()");
    check("_ZZ1fvENUlvE_D1Ev", SHORT, "f::{lambda#1}::~{lambda#1}");
    check("_ZThn8_N1AIiE1fEv.cold", SHORT, "non-virtual thunk to A::f");
    check("_Z1fv.cold$got", SHORT, "f$got");
    check("_Z1fS_", SHORT, NULL);
}

TEST(parameters_can_be_left_out)
{
    check("_ZNK1A1fIiEEvT_.cold", NO_PARAMS, "A::f<int>");
    check("_ZZ1fiENK1A1gEv", NO_PARAMS, "f(int)::A::g");
    check("_ZThn8_N1A1fEv", NO_PARAMS, "non-virtual thunk to A::f()");
    check("_ZL1x.0", NO_PARAMS | LLVM, "x (.0)");
}

TEST(bare_types_are_read_only_on_request)
{
    check("PKc", TYPES, "char const*");
    check("St6vectorIiSaIiEE", TYPES, "std::vector<int, std::allocator<int> >");
    check("_Z1fv", TYPES, "f()");
    check("PKc", GNU, NULL);
    check("int", TYPES, NULL);
}

TEST(old_initializer_names_are_gnu_only)
{
    check("_GLOBAL__I__Z1fv", GNU, "global constructors keyed to f()");
    check("_GLOBAL__D_main", GNU, "global destructors keyed to main");
    check("_GLOBAL__I__Z1fv", LLVM, NULL);
}

TEST(the_entry_point_tells_cxx_from_rust_and_keeps_what_surrounds_it)
{
    static const char *const cases[][2] = {
        {"_ZN12_GLOBAL__N_14pool4nextE", "(anonymous namespace)::pool::next"},
        {"_ZZ4mainENK3$_0clEv", "main::$_0::operator()() const"},
        {"_Z1fv@@GLIBC_2.2.5", "f()@@GLIBC_2.2.5"},
        {"__Z1fv", "f()"},
        {"._Z1fv.cold@plt", ".f() [clone .cold]@plt"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char name[64];
        enum symd_mangling mangling;
        symd_demangle(cases[i][0], strlen(cases[i][0]), 0, name, sizeof name, &mangling);
        assert_string_equal(name, cases[i][1]);
        assert_int_equal(mangling, SYMD_MANGLING_ITANIUM);
    }
}

TEST(invalid_symbols_are_refused)
{
    static const char *const symbols[] = {
        "_Z",
        "_Z1",
        "_Z0v",
        "_Z4294967297fv",
        "_ZN1A",
        "_ZNE",
        "_ZC1v",
        "_Z1fS_",
        "_Z1fT_",
        "_Z1fIiEv",
        "_Z1fIiEvT0_",
        "_Z1fIT_EvT_",
        "_ZN1AcvT_IS1_EEv",
        "_Z1fvE",
        "_Z1fv.",
        "_Z1fv..a",
        "_Z1fv x",
        "_Z1fSZZZZZZZZZZZZZ_",
        "_ZGVbN2v_cos",
        "_GLOBAL__sub_I_main",
        "_GLOBAL_OFFSET_TABLE_",
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        check(symbols[i], GNU, NULL);
        check(symbols[i], LLVM, NULL);
    }
}

static void check_prefix(const char *symbol, size_t length, unsigned flags, const char *whole,
                         size_t capacity)
{
    AUTO_FREE char *part = malloc(capacity);
    size_t needed;
    assert_true(symd_itanium_demangle(symbol, length, flags, part, capacity, &needed));
    assert_int_equal(needed, strlen(whole));
    assert_memory_equal(part, whole, capacity);
}

TEST(a_short_buffer_gets_the_start_of_the_name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (size_t capacity = 1; capacity < strlen(names[i].gnu); capacity++)
            check_prefix(names[i].symbol, strlen(names[i].symbol), GNU, names[i].gnu, capacity);
}

TEST(damaged_symbols_are_read_or_refused_consistently)
{
    enum {
        ROUNDS = 60000
    };
    uint64_t seed = 3;
    unsigned read = 0;
    for (int round = 0; round < ROUNDS; round++) {
        /* Replaces a few bytes of one symbol, or its whole tail, with a few of another. */
        const char *host = names[random_below(&seed, COUNT_OF(names))].symbol;
        const char *donor = names[random_below(&seed, COUNT_OF(names))].symbol;
        size_t cut = 2 + random_below(&seed, strlen(host) - 1);
        size_t resume = round % 8 ? cut + random_below(&seed, 3) : SIZE_MAX;
        AUTO_TEXT struct text symbol = {0};
        text_format(&symbol, "%.*s%.*s%s", (int)cut, host, (int)random_below(&seed, 8),
                    donor + random_below(&seed, strlen(donor)),
                    host + min_u64(resume, strlen(host)));

        unsigned flags = (unsigned)random_below(&seed, 32);
        AUTO_FREE char *name = demangle(symbol.data, symbol.length, flags);
        if (name && name[0]) {
            read++;
            check_prefix(symbol.data, symbol.length, flags, name,
                         1 + random_below(&seed, strlen(name)));
        }
    }
    assert_in_range(read, ROUNDS / 20, ROUNDS * 3 / 4);
}

/* `before`, `opening` some number of times, `middle`, `closing` as many times, and `after`. */
struct pattern {
    const char *before, *opening, *middle, *closing, *after;
};

static void expand(struct text *text, const struct pattern *pattern, size_t count)
{
    text_string(text, pattern->before);
    for (size_t i = 0; i < count; i++)
        text_string(text, pattern->opening);
    text_string(text, pattern->middle);
    for (size_t i = 0; i < count; i++)
        text_string(text, pattern->closing);
    text_string(text, pattern->after);
}

struct task {
    const struct text *symbol;
    unsigned flags;
    char *name;
};

static void *run_task(void *argument)
{
    struct task *task = argument;
    task->name = demangle(task->symbol->data, task->symbol->length, task->flags);
    return NULL;
}

static char *demangle_on_small_stack(const struct pattern *pattern, size_t count, unsigned flags)
{
    AUTO_TEXT struct text symbol = {0};
    expand(&symbol, pattern, count);
    struct task task = {&symbol, flags, NULL};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
#ifndef __SANITIZE_ADDRESS__ /* whose frames are several times as large */
    assert_int_equal(pthread_attr_setstacksize(&attributes, (size_t)128 << 10), 0);
#endif
    assert_int_equal(pthread_create(&thread, &attributes, run_task, &task), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return task.name;
}

static void check_pattern(const struct pattern pair[2], size_t count, unsigned flags)
{
    AUTO_TEXT struct text expected = {0};
    expand(&expected, &pair[1], count);
    AUTO_FREE char *name = demangle_on_small_stack(&pair[0], count, flags);
    assert_string_equal(name ? name : pair[0].opening, text_terminated(&expected));
}

/* Each way that the grammar recurses, with its name in LLVM's spelling. */
static const struct pattern nestings[][2] = {
    {{"_Z1f", "P", "i", "", ""}, {"f(", "", "int", "*", ")"}},
    {{"_Z1f", "PK", "i", "", ""}, {"f(", "", "int", " const*", ")"}},
    {{"_Z1f", "A1_", "i", "", ""}, {"f(", "", "int ", "[1]", ")"}},
    {{"_Z1f", "U1q", "i", "", ""}, {"f(", "", "int", " q", ")"}},
    {{"_Z1f", "PFv", "i", "E", ""}, {"f(", "void (*)(", "int", ")", ")"}},
    {{"_Z1f", "1AI", "i", "E", ""}, {"f(", "A<", "int", ">", ")"}},
    {{"_Z1f", "RKN1n1AIJ", "i", "EEE", ""}, {"f(", "n::A<", "int", "> const&", ")"}},
    {{"_Z1fI", "J", "i", "E", "Evv"}, {"void f<", "", "int", "", ">()"}},
    {{"_ZN", "1a", "1f", "", "Ev"}, {"", "a::", "f", "", "()"}},
    {{"_Z", "Z", "1fv", "E1gv", ""}, {"", "", "f()", "::g()", ""}},
    {{"_Z", "Z1fvE", "1x", "", ""}, {"", "f()::", "x", "", ""}},
    {{"_Z", "Th0_", "1fv", "", ""}, {"", "non-virtual thunk to ", "f()", "", ""}},
    {{"_Z1f", "N1aUl", "i", "E_E", ""}, {"f(", "a::'lambda'(", "int", ")", ")"}},
    {{"_Z1fDT", "cl1g", "fp_", "E", "E"}, {"f(decltype(", "g(", "fp", ")", "))"}},
    {{"_Z1f", "DTst", "i", "E", ""}, {"f(", "decltype(sizeof (", "int", "))", ")"}},
    {{"_Z", "1fIL_Z", "1x", "EEvv", ""}, {"", "void f<", "x", ">()", ""}},
};

TEST(names_nest_a_thousand_deep_on_a_small_stack)
{
    /* The lesser depths lie on both sides of the move to a stack of our own. */
    static const size_t depths[] = {1, 30, 45, 60, 90, 180, 200, 1000};
    for (size_t i = 0; i < COUNT_OF(nestings); i++) {
        for (size_t j = 0; j < COUNT_OF(depths); j++) {
            check_pattern(nestings[i], depths[j], LLVM);
            AUTO_FREE char *gnu = demangle_on_small_stack(&nestings[i][0], depths[j], GNU);
            assert_non_null(gnu);
        }
    }
}

TEST(deeper_names_are_refused)
{
    for (size_t i = 0; i < COUNT_OF(nestings); i++) {
        AUTO_FREE char *name = demangle_on_small_stack(&nestings[i][0], 20000, GNU);
        assert_null(name);
    }
}

TEST(a_symbol_may_be_megabytes_long)
{
    static const struct pattern parameters[] = {{"_Z1f", "y", "i", "", ""},
                                                {"f(", "unsigned long long, ", "int", "", ")"}};
    static const struct pattern identifier[] = {{"_Z1048576", "x", "", "", "v"},
                                                {"", "x", "", "", "()"}};
    static const struct pattern pack[] = {{"_Z1fIJ", "c", "iEEvDpT_", "", ""},
                                          {"", "", "f", "", ""}};
    check_pattern(parameters, 1 << 20, GNU);
    check_pattern(identifier, 1 << 20, GNU);
    check_pattern(pack, 1 << 20, SHORT);

    AUTO_FREE char *expanded = demangle_on_small_stack(pack, 1 << 20, GNU);
    assert_non_null(expanded);
    assert_int_equal(strlen(expanded), strlen("void f<int>(int)") + 2 * (strlen("char, ") << 20));
    AUTO_FREE char *too_long = demangle_on_small_stack(parameters, SYMD_DEMANGLE_MAX_LENGTH, GNU);
    assert_null(too_long);
}

/*
 * f<>(A<leaf>, A<A<leaf>, A<leaf>>, ...), where each parameter is twice the one before.
 * `first_id` is the substitution that stands for A<leaf>.
 */
static char *demangle_doubling(const char *leaf, unsigned first_id, unsigned count, unsigned flags)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    AUTO_TEXT struct text symbol = {0};
    text_format(&symbol, "_Z1fIJEiEv1AI%sE", leaf);
    for (unsigned id = first_id; id < first_id + count; id++)
        text_format(&symbol, "S0_IS%c%c_S%c%c_E", digits[id / 36], digits[id % 36], digits[id / 36],
                    digits[id % 36]);
    return demangle(symbol.data, symbol.length, flags);
}

TEST(names_that_keep_doubling_are_refused)
{
    static const struct {
        const char *leaf;
        unsigned first_id;
        const char *after_one;
    } cases[] = {
        {"c", 1, "void f<int>(A<char>, A<A<char>, A<char>>)"},
        {"T0_", 2, "void f<int>(A<int>, A<A<int>, A<int>>)"},
        {"DpT_", 3, "void f<int>(A<>, A<A<>, A<>>)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *small = demangle_doubling(cases[i].leaf, cases[i].first_id, 1, LLVM);
        AUTO_FREE char *llvm = demangle_doubling(cases[i].leaf, cases[i].first_id, 70, LLVM);
        AUTO_FREE char *gnu = demangle_doubling(cases[i].leaf, cases[i].first_id, 70, GNU);
        AUTO_FREE char *brief = demangle_doubling(cases[i].leaf, cases[i].first_id, 70, SHORT);
        assert_string_equal(small, cases[i].after_one);
        assert_null(llvm);
        assert_null(gnu);
        assert_string_equal(brief, "f");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_both_spellings),
        cmocka_unit_test(only_the_verbose_spelling_expands_standard_typedefs),
        cmocka_unit_test(short_names_come_from_the_parse),
        cmocka_unit_test(parameters_can_be_left_out),
        cmocka_unit_test(bare_types_are_read_only_on_request),
        cmocka_unit_test(old_initializer_names_are_gnu_only),
        cmocka_unit_test(the_entry_point_tells_cxx_from_rust_and_keeps_what_surrounds_it),
        cmocka_unit_test(invalid_symbols_are_refused),
        cmocka_unit_test(a_short_buffer_gets_the_start_of_the_name),
        cmocka_unit_test(damaged_symbols_are_read_or_refused_consistently),
        cmocka_unit_test(names_nest_a_thousand_deep_on_a_small_stack),
        cmocka_unit_test(deeper_names_are_refused),
        cmocka_unit_test(a_symbol_may_be_megabytes_long),
        cmocka_unit_test(names_that_keep_doubling_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
