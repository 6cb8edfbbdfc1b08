/* The source of one function, with the share of each line. */
#ifndef OUTPUT_ANNOTATE_H
#define OUTPUT_ANNOTATE_H

#include "symd/base/notify.h"
#include "symd/output/writer.h"
#include "symd/source/find.h"
#include "symd/view/pick.h"

struct annotate_options {
    const char *function; /* a full, short or mangled name, or the last parts of one */
    struct source_places places;
    int64_t recorded_at; /* seconds since 1970, to notice later edits; 0 if unknown */
    const struct notifier *notifier;
    bool is_json;
};

/* Fails if the name fits no sampled function. Missing source is only a warning. */
bool write_annotation(const struct profile *profile, const struct view *view,
                      const struct annotate_options *options, struct text *out,
                      struct symd_error *error);

/* The first line, with the function's shares in percent. */
void put_annotation_heading(struct text *out, const struct profile *profile,
                            const struct view *view, const struct picked_function *function,
                            double self, double total);

#endif
