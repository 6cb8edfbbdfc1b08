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

struct finding {
    enum severity severity;
    const char *code; /* a stable word */
    char *subject;    /* a recording or a module */
    char *message;
    char *fix;
};

/* A zeroed list is empty. When memory runs out, `failed` is set and stays set. */
struct findings {
    VECTOR(struct finding) list;
    bool failed;
};

/* Adds a finding, unless the subject has one with this code already. */
__attribute__((format(printf, 6, 7))) void findings_add(struct findings *findings,
                                                        enum severity severity, const char *code,
                                                        const char *subject, const char *fix,
                                                        const char *format, ...);

size_t findings_count(const struct findings *findings, enum severity severity);

/* Problems come before notes. `columns` is the width to wrap at, or 0. */
void findings_write_text(const struct findings *findings, unsigned columns, struct text *out);
void findings_write_json(const struct findings *findings, struct text *out);
void findings_free(struct findings *findings);

#endif
