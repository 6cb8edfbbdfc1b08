/* What `symd doctor` has found, in words for people and as JSON. The list owns its strings. */
#ifndef DOCTOR_FINDINGS_H
#define DOCTOR_FINDINGS_H

#include "symd/base/text.h"
#include "symd/base/vector.h"

enum severity {
    SEVERITY_PROBLEM,
    SEVERITY_NOTE, /* the loss is small, or lies in the system's own libraries */
};

/* The standard error has told of these already, so the text only counts them. */
#define CODE_BAD_INPUT "bad_input"

/* How far a problem can mislead the reader of a profile, the worst first. */
enum harm {
    HARM_MEANINGLESS, /* nothing else is worth saying then */
    HARM_NAMES,
    HARM_CALLERS,
    HARM_SAMPLES,
    HARM_DETAIL,
    HARM_LATER, /* this profile is right, but it may not be made again */
    HARM_COUNT
};

struct finding {
    enum severity severity;
    const char *code; /* a stable word */
    char *subject;    /* a recording or a module */
    char *message;
    char *fix;
    char *gist; /* both in one line; may be NULL */
    enum harm harm;
};

/* A zeroed list is empty. */
struct findings {
    VECTOR(struct finding) list;
};

/* Adds a finding, and returns it. NULL if the subject has one with this code already. */
__attribute__((format(printf, 6, 7))) struct finding *
findings_add(struct findings *findings, enum severity severity, const char *code,
             const char *subject, const char *fix, const char *format, ...);

/* Gives a finding, unless it is NULL, its line for the end of a report. */
__attribute__((format(printf, 3, 4))) void finding_sum_up(struct finding *finding, enum harm harm,
                                                          const char *format, ...);

size_t findings_count(const struct findings *findings, enum severity severity);

/* Problems come before notes. `columns` is the width to wrap at, or 0. */
void findings_write_text(const struct findings *findings, unsigned columns, struct text *out);
void findings_write_json(const struct findings *findings, struct text *out);

/* A line each for the two most harmful problems; nothing if there is none. */
void findings_write_gists(const struct findings *findings, struct text *out);
void findings_free(struct findings *findings);

#endif
