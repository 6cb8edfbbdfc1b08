/* How well the name of a function or of a file fits what a person typed. */
#ifndef CORE_LIKENESS_H
#define CORE_LIKENESS_H

#include "symd/base/text.h"
#include "symd/base/vector.h"

/* The higher, the better. Of all the names in a module, those with the highest are meant. */
enum likeness {
    LIKE_NOTHING,
    LIKE_SUGGESTION,
    LIKE_SOME_PARTS, /* Display::fmt for <app::Shape as core::fmt::Display>::fmt */
    LIKE_LAST_PARTS,
    LIKE_SOME_ARGUMENTS,
    LIKE_ALL_ARGUMENTS,
    LIKE_WHOLE,
};

/* A name without its punctuation, which people write in many ways. It borrows the text. */
struct words {
    VECTOR(struct word {
        const char *start;
        size_t length;
    })
    path, all; /* `all` has the generic arguments and the parameters too */
    bool has_arguments;
};

/* Set `typed`, and zero the rest. For one thread at a time. */
struct name_judge {
    const char *typed;
    struct words typed_words;
    struct text short_name; /* of the function that was last judged */
    struct text full_name;
    struct words words;
    bool failed; /* out of memory */
};

/* Either name may be NULL, but not both. */
enum likeness name_likeness(struct name_judge *judge, const char *linkage_name,
                            const char *source_name);
void name_judge_free(struct name_judge *judge);

/* One must be the last parts of the other. A file name alone in common is worth a suggestion. */
enum likeness path_likeness(const char *typed, const char *path);

#endif
