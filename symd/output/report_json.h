/* What all reports share as JSON; docs/views.md has the fields. */
#ifndef SYMD_OUTPUT_REPORT_JSON_H
#define SYMD_OUTPUT_REPORT_JSON_H

#include "symd/base/json.h"
#include "symd/view/view.h"

/* Set every member but `whole`. It owns nothing. */
struct json_report {
    struct json_writer json;
    const struct profile *profile;
    const struct view *view;
    uint64_t whole;
};

/* Opens the document, and says what its weights are. */
void json_report_begin(struct json_report *report);
void json_report_end(struct json_report *report);

void json_report_amount(struct json_report *report, const char *key, struct amount amount);

/* The same for a sum whose samples were not counted. */
void json_report_weight(struct json_report *report, const char *key, uint64_t weight);

/* Members `file` and `line`, which are null for a frame without a line and for NO_ID. */
void json_report_place(struct json_report *report, uint32_t id);
void json_report_line(struct json_report *report, const char *file, uint32_t line);

#endif
