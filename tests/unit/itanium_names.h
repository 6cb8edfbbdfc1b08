/* C++ symbols that cover the grammar, each with its name in both spellings. */
#ifndef TESTS_ITANIUM_NAMES_H
#define TESTS_ITANIUM_NAMES_H

#include <stddef.h>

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

#endif
