/* Every report as JSON: the tables, a function's callers, or the call tree. */
#include "symd/output/report_json.h"

#include "symd/output/writer.h"
#include "symd/profile/events.h"
#include "symd/profile/waits.h"
#include "symd/view/callers.h"
#include "symd/view/frames.h"
#include "symd/view/outline.h"
#include "symd/view/summary.h"
#include "symd/view/wait_sites.h"

static void put_weight(struct json_report *report, uint64_t weight)
{
    json_put_number(&report->json, "weight", weight);
    json_put_real(&report->json, "share", percent_of(weight, report->whole) / 100, 6);
}

void json_report_weight(struct json_report *report, const char *key, uint64_t weight)
{
    json_begin_object(&report->json, key);
    put_weight(report, weight);
    json_end_object(&report->json);
}

void json_report_amount(struct json_report *report, const char *key, struct amount amount)
{
    struct json_writer *json = &report->json;
    json_begin_object(json, key);
    json_put_number(json, "samples", amount.samples);
    put_weight(report, amount.weight);
    json_end_object(json);
}

static void put_times(struct json_writer *json, const struct profile *profile)
{
    json_put_number(json, "duration_ns", profile->duration);
    struct processor_time processor = profile_processor_time(profile);
    if (processor.time && !processor.is_estimate)
        json_put_number(json, "processor_ns", processor.time);
    else
        json_put_null(json, "processor_ns");
    if (!profile_selected_waits(profile))
        return;
    json_begin_object(json, "waits_ns");
    for (enum activity wait = ACTIVITY_RUNNING + 1; wait < ACTIVITY_COUNT; wait++)
        json_put_number(json, activity_name(wait), profile_time_of(profile, wait));
    json_end_object(json);
}

void json_report_begin(struct json_report *report)
{
    const struct profile *profile = report->profile;
    struct json_writer *json = &report->json;
    struct amount whole = view_whole(profile, report->view);
    report->whole = whole.weight;
    json_begin_object(json, NULL);
    json_put_number(json, "version", 1);
    json_put_string(json, "event", profile_selection_name(profile));
    json_put_string(json, "unit", view_unit(profile, report->view));
    put_times(json, profile);
    json_report_amount(report, "whole", whole);
    json_begin_array(json, "other_events");
    vector_each(event, &profile->events) {
        if (event->samples && !event->is_selected && !event->is_dummy && !event->activity) {
            json_begin_object(json, NULL);
            json_put_string(json, "name", profile_string(profile, event->name));
            json_put_number(json, "samples", event->samples);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

void json_report_end(struct json_report *report)
{
    struct json_writer *json = &report->json;
    AUTO_TEXT struct text line = {0};
    json_break_line(json, 1);
    json_begin_array(json, "problems");
    for (const char *at = report->view->closing ?: "", *end; (end = strchr(at, '\n'));
         at = end + 1) {
        line.length = 0;
        text_append(&line, at, (size_t)(end - at));
        json_put_string(json, NULL, text_terminated(&line));
    }
    json->out->failed |= line.failed;
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
}

void json_report_line(struct json_report *report, const char *file, uint32_t line)
{
    if (!file || !*file || !line) {
        json_put_null(&report->json, "file");
        json_put_null(&report->json, "line");
        return;
    }
    AUTO_TEXT struct text path = {0};
    view_path(&path, report->view, file);
    json_put_string(&report->json, "file", text_terminated(&path));
    json_put_number(&report->json, "line", line);
    report->json.out->failed |= path.failed;
}

void json_report_place(struct json_report *report, uint32_t id)
{
    const struct profile_frame *frame = id == NO_ID ? NULL : profile_frame(report->profile, id);
    json_report_line(report, frame ? profile_string(report->profile, frame->file) : NULL,
                     frame ? frame->line : 0);
}

static const char *name_of(const struct json_report *report, uint32_t frame)
{
    return frame == NO_ID
               ? NULL
               : profile_string(report->profile, profile_frame(report->profile, frame)->name);
}

static void put_origin(struct json_report *report, uint32_t id)
{
    const struct profile_frame *frame = id == NO_ID ? NULL : profile_frame(report->profile, id);
    bool has_module = frame && frame->module != PROFILE_UNKNOWN;
    json_put_string(&report->json, "module",
                    has_module ? view_module(report->profile, report->view, frame->module) : NULL);
    json_put_string(&report->json, "origin", frame ? frame_origin(frame) : NULL);
}

static void put_row(struct json_report *report, const struct summary_table *table,
                    const struct tally_row *row)
{
    struct json_writer *json = &report->json;
    enum grouping grouping = table->grouping;
    json_break_line(json, 2);
    json_begin_object(json, NULL);
    json_put_string(json, "name", tally_label(table->tally, row));
    if (grouping == GROUP_FUNCTION || grouping == GROUP_LINE)
        put_origin(report, row->frame);
    if (grouping == GROUP_FUNCTION)
        json_put_bool(json, "inlined", row->is_inlined);
    if (grouping == GROUP_LINE) {
        AUTO_TEXT struct text function = {0};
        name_drop_arguments(&function, name_of(report, row->frame));
        json_put_string(json, "function", text_terminated(&function));
        json_report_place(report, row->frame);
        json->out->failed |= function.failed;
    }
    if (grouping == GROUP_COMM)
        json_put_number(json, "threads", row->detail);
    if (grouping == GROUP_PROCESS)
        json_put_string(json, "command",
                        row->detail ? profile_string(report->profile, row->detail) : NULL);
    json_report_amount(report, "self", row->self);
    if (grouping_is_of_frames(grouping))
        json_report_amount(report, "own", row->own);
    if (table->has_total || !grouping_is_of_frames(grouping))
        json_report_amount(report, "total", row->total);
    json_end_object(json);
}

static bool put_wait_sites(struct json_report *report)
{
    struct json_writer *json = &report->json;
    AUTO_VECTOR wait_site_list sites = {0};
    if (!wait_sites_find(&sites, report->profile, report->view))
        return false;
    json_begin_array(json_break_line(json, 1), "waits");
    vector_each(site, &sites) {
        json_begin_object(json_break_line(json, 2), NULL);
        json_put_string(json, "kind", activity_name(site->activity));
        json_put_string(json, "function", name_of(report, site->frames.leader));
        json_report_place(report, site->frames.leader);
        json_put_string(json, "callee", name_of(report, site->frames.callee));
        json_report_amount(report, "total", site->amount);
        json_end_object(json);
    }
    json_end_array(json);
    return true;
}

static bool put_tables(struct json_report *report)
{
    struct json_writer *json = &report->json;
    CLEANUP(summary_free) struct summary summary = {0};
    if (!summary_make(&summary, report->profile, report->view))
        return false;
    if (report->view->is_grouped)
        json_put_string(json, "by", grouping_name(report->view->grouping));
    else if (profile_selected_waits(report->profile) && !put_wait_sites(report))
        return false;
    for (const struct summary_table *table = summary.tables; table < summary.tables + summary.count;
         table++) {
        json_break_line(json, 1);
        json_begin_array(json, table->key);
        vector_each(row, &table->rows)
            put_row(report, table, row);
        json_end_array(json);
    }
    return true;
}

/* A depth-first list becomes nested arrays: each item leaves its own array open. */
static void close_levels(struct json_writer *json, uint32_t *open, uint32_t depth)
{
    for (; *open > depth; --*open) {
        json_end_array(json);
        json_end_object(json);
    }
}

static void put_calls(struct json_report *report, const char *key, const call_list *calls,
                      bool nests)
{
    struct json_writer *json = &report->json;
    uint32_t open = 0;
    json_break_line(json, 1);
    json_begin_array(json, key);
    vector_each(call, calls) {
        close_levels(json, &open, call->depth);
        json_break_line(json, 2);
        json_begin_object(json, NULL);
        json_put_string(json, "name", name_of(report, call->frame));
        put_origin(report, call->frame);
        json_report_place(report, call->site);
        json_report_amount(report, "total", call->amount);
        if (nests) {
            json_put_string(json, "through", name_of(report, call->through));
            json_begin_array(json, key);
            open++;
        } else {
            json_end_object(json);
        }
    }
    close_levels(json, &open, 0);
    json_end_array(json);
}

static bool put_neighbours(struct json_report *report)
{
    CLEANUP(neighbours_free) struct neighbours neighbours = {0};
    if (!neighbours_find(&neighbours, report->profile, report->view))
        return false;
    json_put_string(&report->json, "function", report->view->function->name.data);
    json_report_amount(report, "self", neighbours.self);
    json_report_amount(report, "total", neighbours.total);
    put_calls(report, "callers", &neighbours.callers, true);
    put_calls(report, "callees", &neighbours.callees, false);
    return true;
}

static bool put_tree(struct json_report *report)
{
    struct json_writer *json = &report->json;
    AUTO_VECTOR call_tree tree = {0};
    double smallest_share;
    if (!outline_build(&tree, report->profile, report->view, &smallest_share))
        return false;
    bool is_inverted = report->view->is_inverted;
    json_put_bool(json, "inverted", is_inverted);
    json_put_real(json, "smallest_share", smallest_share, 6);
    json_begin_array(json, "tree");
    uint32_t open = 0;
    for (size_t i = 1; i < tree.count; i++, open++) {
        const struct tree_node *node = &tree.items[i];
        close_levels(json, &open, node->depth - 1);
        json_break_line(json, 2);
        json_begin_object(json, NULL);
        json_put_string(json, "name", profile_string(report->profile, node->name));
        put_origin(report, node->frame);
        json_report_place(report, is_inverted ? node->frame : node->site);
        if (!is_inverted)
            json_report_amount(report, "self", (struct amount){node->self, node->self_samples, 0});
        json_report_amount(report, "total", (struct amount){node->total, node->samples, 0});
        json_begin_array(json, "children");
    }
    close_levels(json, &open, 0);
    json_end_array(json);
    return true;
}

bool write_report_json(const struct profile *profile, const struct view *view, struct sink *sink)
{
    struct json_report report = {{.out = &sink->text}, profile, view, 0};
    json_report_begin(&report);
    bool had_memory = view->function  ? put_neighbours(&report)
                      : view->is_tree ? put_tree(&report)
                                      : put_tables(&report);
    json_report_end(&report);
    return had_memory;
}
