/* symd_demangle() on Rust names: the grammar's corners, the buffer's contract and the limits. */
#include "symd/base/text.h"

#include <pthread.h>
#include <symd/demangle.h>

#include "unit.h"

#define HASH "17h0123456789abcdefE"

static const struct example {
    const char *symbol;
    const char *full;
    const char *brief;
} examples[] = {
    {"_RINvCs6xxl1lAjzDf_1a1aKAh1_h2_EEB2_", "a::a::<{[1, 2]}>", "a::a"},
    {"_RINvCs6xxl1lAjzDf_1a1sKRe6869_EB2_", "a::s::<\"hi\">", "a::s"},
    {"_RINvCs6xxl1lAjzDf_1a1vKVNtB2_1PS1xan1_EEB2_", "a::v::<{a::P { x: -1 }}>", "a::v"},
    {"_RINvCs6xxl1lAjzDf_1a1tC3f16EB2_", "a::t::<f16>", "a::t"},
    {"_RINvCs6xxl1lAjzDf_1a1tWmRm1_m9_EB2_", "a::t::<u32 is 1..=9>", "a::t"},
    {"_RINvCs6xxl1lAjzDf_1a1tWPhuEB2_", "a::t::<*const u8 is !null>", "a::t"},
    {"_RINvC1a1tWPhNE", "a::t::<*const u8 is !null>", "a::t"},
    {"_RINvC1a1tWmORm1_m9_Rmb_mc_EE", "a::t::<u32 is 1..=9 | 11..=12>", "a::t"},
    {"_RINvC1a1tDNtC1a1Tp1NKj1_EL_E", "a::t::<dyn a::T<N = 1>>", "a::t"},
    {"_RINvC1a1tFwThEEuE", "a::t::<fn(#[splat] (u8,))>", "a::t"},
    {"_RINvC1a1tKe61_KQpKRRe_E", "a::t::<{*\"a\"}, {&mut _}, {&\"\"}>", "a::t"},
    /* A trait's text is reused, though its bindings change how it ends. */
    {"_RIC1aDIC1ThEp1XtEL_DB4_p1XmEL_DB4_EL_E",
     "a::<dyn T<u8, X = u16>, dyn T<u8, X = u32>, dyn T<u8>>", "a"},
    /* The same reference names another lifetime under another binder. */
    {"_RIC1aFG_RL0_hB6_FG_B6_EuEuE", "a::<for<'a> fn(&'a u8, &'a u8, for<'b> fn(&'b u8))>", "a"},
    {"_RNvCu3a_z1f", "punycode{a-z}::f", "punycode{a-z}::f"},
    {"_RNCNvXC1aINtB4_1ShENtB4_1T1fs0_0", "<a::S<u8> as a::T>::f::{closure#2}",
     "a::S::f::{closure}"},
    {"_RNSNvYhNtC1a1T1f6vtable", "<u8 as a::T>::f::{shim:vtable#0}", "u8::f::{shim:vtable}"},
    {"_RNKNvC1a1X0", "a::X::{K#0}", "a::X::{constant}"},
    {"_RNvCslYGhA16ahyd_1a8function", "a::function", "a::function"},

    {"__RNvC1a1f", "a::f", "a::f"},
    {"._RNvC1a1f", ".a::f", "a::f"},
    {"_RNvC1a1f.llvm.123", "a::f", "a::f"},
    {"_RNvC1a1f.llvm.123.cold", "a::f.llvm.123.cold", "a::f"},
    {"_RNvC1a1f.0.0", "a::f.0.0", "a::f"},
    {"_RNvC1a1f$got", "a::f$got", "a::f$got"},
    {"_RNvC1a1f.isra.0@@GLIBC_2.2.5", "a::f.isra.0@@GLIBC_2.2.5", "a::f@@GLIBC_2.2.5"},
    {"__ZN1a1f" HASH ".1.llvm.9A", "a::f.1", "a::f"},
    {"_ZN1a1f" HASH "$got", "a::f$got", "a::f$got"},

    {"_ZN1a15f$SP$$u3b1$$C$." HASH, "a::f@α,.", "a::f@α, ."},
    {"_ZN1a12$LP$$XX$$RP$" HASH, "a::($XX$$RP$", "a::($XX$)"},
    {"_ZN1a0" HASH, "a", "a"},
    {"_ZN4a$C$20x" HASH, "a,::x17h0123456789abcdef", "a, ::x17h0123456789abcdef"},
    {"_ZN1a4$ua$" HASH, "a::$ua$", "a::$ua$"},
    {"_ZN1a12Vec$LT$T$GT$4headE", "a::Vec<T>::head", "a::Vec::head"},
    {"_ZN1T32f$u7b$$u7b$vtable.shim$u7d$$u7d$" HASH, "T::f{{vtable.shim}}", "T::f::{shim:vtable}"},
    {"_ZN1a1X29_$u7b$$u7b$constant$u7d$$u7d$" HASH, "a::X::{{constant}}", "a::X::{constant}"},

    {"parse.isra.0.cold", NULL, "parse"},
    {"parse.constprop.12@plt", NULL, "parse@plt"},
    {"main.part", NULL, NULL},
    {"counter.1", NULL, NULL},
    {".cold", NULL, NULL},
    {"", NULL, NULL},
    {"_R", NULL, NULL},
    {"_R0NvC1a1f", NULL, NULL},
    {"_RNvC1a1f.cold x", NULL, NULL},
    {"_RNvC1a2é", NULL, NULL},
    {"_RNvB_1f", NULL, NULL},
    {"_RNvB9_1f", NULL, NULL},
    {"_RNvCslYGhA16ahyf_1a8function", NULL, NULL},
    {"_RC18446744073709551617a", NULL, NULL},
    {"_RIC1aKb2_E", NULL, NULL},
    {"_RIC1aKcd800_E", NULL, NULL},
    {"_RIC1aKRec080_E", NULL, NULL},
};

/* Input and output each get a block of their exact size, so that ASan sees any overrun. */
static char *demangled(const char *symbol, size_t length, unsigned flags,
                       enum symd_mangling *mangling)
{
    char *exact = malloc(length ? length : 1);
    memcpy(exact, symbol, length);
    size_t needed = symd_demangle(exact, length, flags, NULL, 0, NULL);
    char *name = malloc(needed + 1);
    assert_int_equal(symd_demangle(exact, length, flags, name, needed + 1, mangling), needed);
    assert_int_equal(name[needed], '\0');
    free(exact);
    return name;
}

TEST(examples_are_spelled_right)
{
    for (const struct example *e = examples; e < examples + COUNT_OF(examples); e++) {
        enum symd_mangling mangling;
        AUTO_FREE char *full = demangled(e->symbol, strlen(e->symbol), 0, &mangling);
        AUTO_FREE char *brief = demangled(e->symbol, strlen(e->symbol), SYMD_DEMANGLE_SHORT, NULL);
        assert_string_equal(full, e->full ? e->full : e->symbol);
        assert_string_equal(brief, e->brief ? e->brief : e->symbol);
        if (!e->full)
            assert_int_equal(mangling, SYMD_MANGLING_NONE);
        else
            assert_int_equal(mangling, strstr(e->symbol, "_ZN") ? SYMD_MANGLING_RUST_LEGACY
                                                                : SYMD_MANGLING_RUST_V0);
    }
}

/* Whatever the symbol, a buffer of any size gets the start of the same name. */
TEST(mutated_names_fill_any_buffer_alike)
{
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char symbol[128];
        const char *original = examples[random_below(&seed, COUNT_OF(examples))].symbol;
        const char *donor = examples[random_below(&seed, COUNT_OF(examples))].symbol;
        size_t length = strlen(original);
        memcpy(symbol, original, length + 1);
        for (uint64_t changes = random_below(&seed, 3); changes && length; changes--)
            symbol[random_below(&seed, length)] = donor[random_below(&seed, strlen(donor) + 1)];

        unsigned flags = (unsigned)random_below(&seed, 4);
        AUTO_FREE char *whole = demangled(symbol, length, flags, NULL);
        size_t capacity = 1 + random_below(&seed, 100);
        AUTO_FREE char *part = malloc(capacity);
        size_t kept =
            min_u64(symd_demangle(symbol, length, flags, part, capacity, NULL), capacity - 1);
        assert_memory_equal(part, whole, kept);
        assert_int_equal(part[kept], '\0');
    }
}

static void repeat(struct text *text, const char *piece, size_t count)
{
    while (count--)
        text_string(text, piece);
}

struct job {
    struct text symbol;
    unsigned flags;
    enum symd_mangling mangling;
};

static void *run_job(void *argument)
{
    struct job *job = argument;
    char name[256];
    symd_demangle(job->symbol.data, job->symbol.length, job->flags, name, sizeof name,
                  &job->mangling);
    return NULL;
}

/* Demangles and frees the symbol, on the smallest stack that the header promises. */
static bool is_accepted(struct text *symbol, unsigned flags)
{
#ifdef __SANITIZE_ADDRESS__
    size_t stack_size = 4 << 20; /* its frames are many times larger */
#else
    size_t stack_size = 128 << 10;
#endif
    struct job job = {*symbol, flags, SYMD_MANGLING_NONE};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, stack_size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_job, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    text_free(symbol);
    return job.mangling != SYMD_MANGLING_NONE;
}

TEST(every_production_nests_deeply_and_within_bounds)
{
    static const char *const shapes[][4] = {
        /* before, opening, innermost, closing */
        {"", "R", "h", ""},          {"", "T", "h", "E"},       {"", "INtC1a1V", "h", "E"},
        {"", "NtY", "h", "C1T1A"},   {"", "NvM", "C1a", "h1f"}, {"", "FG_", "h", "Eu"},
        {"", "DC1Tp1X", "h", "EL_"}, {"", "I", "C1a", "hE"},    {"K", "A", "p", "E"},
        {"K", "VC1PS1x", "p", "E"},  {"Wh", "O", "N", "E"},     {"", "w", "h", ""},
    };
    for (size_t i = 0; i < COUNT_OF(shapes) * 4; i++) {
        const char *const *shape = shapes[i / 4];
        size_t depth = i & 1 ? 1000 : 100000;
        struct text symbol = {0};
        text_format(&symbol, "_RIC1a%s", shape[0]);
        repeat(&symbol, shape[1], depth);
        text_string(&symbol, shape[2]);
        repeat(&symbol, shape[3], depth);
        text_char(&symbol, 'E');
        assert_int_equal(is_accepted(&symbol, i & 2 ? SYMD_DEMANGLE_SHORT : 0), depth == 1000);
    }
    for (size_t depth = 1000; depth <= 100000; depth *= 100) {
        struct text symbol = {0};
        text_format(&symbol, "_ZN%zu", depth * strlen("$LT$$GT$"));
        repeat(&symbol, "$LT$", depth);
        repeat(&symbol, "$GT$", depth);
        text_string(&symbol, HASH);
        assert_int_equal(is_accepted(&symbol, SYMD_DEMANGLE_SHORT), depth == 1000);
    }
}

TEST(the_length_limit_is_exact)
{
    for (size_t extra = 0; extra < 2; extra++) {
        struct text symbol = {0};
        text_string(&symbol, "_RIC1a");
        repeat(&symbol, "n", SYMD_DEMANGLE_MAX_LENGTH + extra - strlen("_RIC1aE"));
        text_char(&symbol, 'E');
        assert_int_equal(is_accepted(&symbol, 0), !extra);
    }
}

static void append_backref(struct text *symbol, size_t offset)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    size_t value = offset - strlen("_R") - 1;
    text_format(symbol, "B%c%c_", digits[value / 62], digits[value % 62]);
}

/* Each argument is a pair of the one before. */
static struct text doubling_name(int steps)
{
    struct text symbol = {0};
    text_string(&symbol, "_RIC1ah");
    for (size_t previous = symbol.length - 1; steps--;) {
        size_t start = symbol.length;
        text_char(&symbol, 'T');
        append_backref(&symbol, previous);
        append_backref(&symbol, previous);
        text_char(&symbol, 'E');
        previous = start;
    }
    text_char(&symbol, 'E');
    return symbol;
}

TEST(expansion_without_end_is_refused)
{
    struct text modest = doubling_name(15), endless = doubling_name(200), binder = {0};
    assert_true(is_accepted(&modest, 0));
    assert_false(is_accepted(&endless, 0));
    text_string(&binder, "_RIC1aFGzzzzzzzzz_EuE");
    assert_false(is_accepted(&binder, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_are_spelled_right),
        cmocka_unit_test(mutated_names_fill_any_buffer_alike),
        cmocka_unit_test(every_production_nests_deeply_and_within_bounds),
        cmocka_unit_test(the_length_limit_is_exact),
        cmocka_unit_test(expansion_without_end_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
