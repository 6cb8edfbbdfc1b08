/*
 * The inputs that the user named for the names in them: programs, debug files, archives of those,
 * perf maps and jitdumps. Providers note which they used, and what spoke against the others, so
 * that none is dropped without a word. The list owns its strings. A zeroed one is empty.
 */
#ifndef SYMD_RESOLVE_NAMED_INPUTS_H
#define SYMD_RESOLVE_NAMED_INPUTS_H

#include "symd/base/build_id.h"
#include "symd/base/hash.h"

struct named_input {
    char *input;        /* as the user gave it; the files of one archive share this */
    char *name;         /* of a program, without its folder; NULL if it may not go by one */
    bool is_on_disk;    /* `input` is that program; otherwise its build-id leads to it */
    struct build_id id; /* may be none */
    bool is_used;
    char *objection; /* why it was passed over, or NULL */
};

typedef VECTOR(struct named_input) named_inputs;

/* Returns its place in the list, or NO_ID if out of memory. `name` may be NULL. */
uint32_t named_inputs_add(named_inputs *list, const char *input, const char *name);

/* The first objection stands. */
__attribute__((format(printf, 2, 3))) void named_input_object(struct named_input *input,
                                                              const char *format, ...);

/* These two take a place in the list, or NO_ID for a file that was found and not named. */
void named_inputs_use(named_inputs *list, uint32_t place);
#define named_inputs_object(list, place, ...) \
    ((place) == NO_ID ? (void)0 : named_input_object(&(list)->items[place], __VA_ARGS__))

/* Whether it is called as this path's file is, endings such as .debug and .so.6 aside. */
bool named_input_is_called(const struct named_input *input, const char *path);

void named_inputs_free(named_inputs *list);

#endif
