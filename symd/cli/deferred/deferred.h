/*
 * Libraries that libsymd links to, but that the program loads only when it first calls them.
 * Loading all four takes longer than answering an address, and scripts start addr2line once for
 * each. So the program defines the functions that it uses, and passes each call on. A function
 * that is left out still works: the linker then keeps its library, and a test notices.
 */
#ifndef CLI_DEFERRED_H
#define CLI_DEFERRED_H

#include "symd/base/library.h"

/* Ends the process if the library or the function is missing, as the dynamic linker would have. */
void *deferred_find(const char *soname, const char *name);

/* For a server, which must not find that out in the middle of a request. */
void deferred_load_all(void);

/* Defines a function with these parameter types, or with none, that calls its namesake. */
#define FORWARD(library, type, name, ...)                                \
    FORWARD_AS(library, type, name, (NAME_EACH(PARAMETER, __VA_ARGS__)), \
               (NAME_EACH(ARGUMENT, __VA_ARGS__)))
#define FORWARD_BARE(library, type, name) FORWARD_AS(library, type, name, (void), ())

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define FORWARD_AS(library, type, name, parameters, arguments) \
    type name parameters                                       \
    {                                                          \
        static __typeof__(name) *_Atomic real;                 \
        if (!real)                                             \
            real = deferred_find(library, #name);              \
        return (*real)arguments;                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define PARAMETER(type, name) __typeof__(type) name
#define ARGUMENT(type, name) name

/* Gives each of up to nine types a name, and lists what `as` makes of each pair. */
#define NAME_EACH(as, ...)                                                                     \
    TENTH(__VA_ARGS__, NAME_9, NAME_8, NAME_7, NAME_6, NAME_5, NAME_4, NAME_3, NAME_2, NAME_1) \
    (as, __VA_ARGS__)
#define TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define NAME_1(as, type) as(type, p1)
#define NAME_2(as, type, ...) as(type, p2), NAME_1(as, __VA_ARGS__)
#define NAME_3(as, type, ...) as(type, p3), NAME_2(as, __VA_ARGS__)
#define NAME_4(as, type, ...) as(type, p4), NAME_3(as, __VA_ARGS__)
#define NAME_5(as, type, ...) as(type, p5), NAME_4(as, __VA_ARGS__)
#define NAME_6(as, type, ...) as(type, p6), NAME_5(as, __VA_ARGS__)
#define NAME_7(as, type, ...) as(type, p7), NAME_6(as, __VA_ARGS__)
#define NAME_8(as, type, ...) as(type, p8), NAME_7(as, __VA_ARGS__)
#define NAME_9(as, type, ...) as(type, p9), NAME_8(as, __VA_ARGS__)

#endif
