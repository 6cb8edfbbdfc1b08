#include "demangle/itanium/itanium.h"
#include "symd/base/text.h"

#include <pthread.h>
#include <symd/demangle.h>

#include "itanium_names.h"
#include "unit.h"

enum {
    GNU = 0,
    VERBOSE = SYMD_DEMANGLE_HASH,
    LLVM = SYMD_DEMANGLE_LLVM,
    SHORT = SYMD_DEMANGLE_SHORT,
    NO_PARAMS = SYMD_DEMANGLE_NO_PARAMS,
    TYPES = SYMD_DEMANGLE_TYPES,
};

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the analyzer does not see what AUTO_FREE frees */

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
    static const size_t depths[] = {1, 20, 30, 40, 60, 120, 140, 1000};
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

/* NOLINTEND(clang-analyzer-unix.Malloc) */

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
