/* A diff as JSON. */
#include "symd/base/json.h"
#include "symd/output/diff_writer.h"
#include "symd/profile/events.h"

static const char *const side_keys[] = {"before", "after"};

static void put_contrast(struct json_writer *json, const struct diff *diff, const char *key,
                         const struct contrast *contrast)
{
    uint64_t events[2];
    json_begin_object(json, key);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        events[side] = contrast->sides[side].weight / diff_run_count(diff, side);
        json_begin_object(json, side_keys[side]);
        json_put_number(json, "samples", contrast->sides[side].samples);
        json_put_number(json, "events", events[side]);
        json_put_real(json, "share", diff_share(diff, contrast, side) / 100, 6);
        json_end_object(json);
    }
    if (diff->has_one_unit)
        json_put_signed(json, "change", (int64_t)(events[AFTER] - events[BEFORE]));
    else
        json_put_null(json, "change");
    json_put_real(json, "share_change",
                  (diff_share(diff, contrast, AFTER) - diff_share(diff, contrast, BEFORE)) / 100,
                  6);
    json_put_bool(json, "within_noise", diff_change(diff, contrast).is_noise);
    json_end_object(json);
}

static void put_basis(struct json_writer *json, const struct diff *diff)
{
    AUTO_TEXT struct text caveat = {0};
    describe_legibility(&caveat, diff);
    json_put_bool(json, "compared", !diff->legibility.is_too_poor);
    json_put_string(json, "caveat", caveat.length ? text_terminated(&caveat) : NULL);
    json->out->failed |= caveat.failed;
    json_put_string(json, "by", grouping_name(diff->view->grouping));
    json_begin_object(json, "event");
    for (enum side side = BEFORE; side <= AFTER; side++)
        json_put_string(json, side_keys[side], profile_selection_name(diff->profiles[side]));
    json_end_object(json);
    json_begin_object(json, "runs");
    for (enum side side = BEFORE; side <= AFTER; side++)
        json_put_number(json, side_keys[side], diff_run_count(diff, side));
    json_end_object(json);
    json_put_string(json, "noise", diff_knows_spread(diff) ? "runs" : "sampling");
}

static void put_inlining(struct json_writer *json, const struct diff *diff)
{
    const struct profile *profile = diff->profiles[AFTER];
    json_begin_array(json_break_line(json, 0), "inlining");
    vector_each(change, &diff->inlining) {
        const struct profile_frame *site = profile_frame(profile, change->site);
        json_begin_object(json_break_line(json, 0), NULL);
        json_put_string(json, "function",
                        profile_string(profile, profile_frame(profile, change->callee)->name));
        json_put_string(json, "caller", profile_string(profile, site->name));
        json_put_string(json, "file", site->line ? profile_string(profile, site->file) : NULL);
        json_put_number(json, "line", site->line);
        json_put_string(json, "inlined_in", side_keys[change->inlined_in]);
        json_end_object(json);
    }
    json_end_array(json);
}

bool write_diff_json(const struct diff *diff, struct sink *sink)
{
    struct json_writer *json = &(struct json_writer){.out = &sink->text};
    json_begin_object(json, NULL);
    json_put_number(json, "version", 1);
    put_basis(json, diff);
    put_contrast(json_break_line(json, 0), diff, "whole", &diff->whole.self);
    json_begin_array(json_break_line(json, 0), "rows");
    for (size_t i = 0; i < diff_shown_rows(diff) && sink_pump(sink); i++) {
        const struct diff_row *row = &diff->rows.items[i];
        json_begin_object(json_break_line(json, 0), NULL);
        json_put_string(json, "name", row->name);
        put_contrast(json, diff, "self", &row->self);
        put_contrast(json, diff, "total", &row->total);
        json_end_object(json);
    }
    json_end_array(json_break_line(json, 0));
    put_inlining(json, diff);
    json_end_object(json);
    json_end_line(json);
    return true;
}
