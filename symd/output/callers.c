/* The report on one function: who calls it, and what it calls. */
#include "symd/view/callers.h"
#include "symd/output/annotate.h"
#include "symd/output/table.h"

static const char *name_or(const struct profile *profile, uint32_t frame, const char *otherwise)
{
    return frame == NO_ID ? otherwise
                          : profile_string(profile, profile_frame(profile, frame)->name);
}

static bool put_calls(struct text *out, const struct profile *profile, const struct view *view,
                      const char *heading, const call_list *calls)
{
    AUTO_TABLE struct table table = {
        .profile = profile,
        .view = view,
        .shares = {"Total"},
        .columns = {{heading, CELL_NAME}, {"Call site", CELL_PATH}, {"Through", CELL_NAME}},
    };
    AUTO_TEXT struct text site = {0};
    vector_each(call, calls) {
        site.length = 0;
        if (call->site != NO_ID) {
            const struct profile_frame *frame = profile_frame(profile, call->site);
            view_place(&site, profile, view, frame);
            text_string(&site, frame->flags & FRAME_INFERRED ? "(inferred, no line)" : "");
        }
        table_add(
            &table,
            (struct table_row){
                .weights = {call->amount.weight},
                .cells = {name_or(profile, call->frame, "[no caller recorded]"),
                          text_terminated(&site), name_or(profile, call->through, NULL)},
                .indent = 2 * call->depth,
                .flags = call->frame == NO_ID ? 0 : profile_frame(profile, call->frame)->flags,
            });
    }
    return !site.failed && table_write(&table, out);
}

bool write_callers(const struct profile *profile, const struct view *view, struct sink *sink)
{
    struct text *out = &sink->text;
    CLEANUP(neighbours_free) struct neighbours neighbours = {0};
    if (!neighbours_find(&neighbours, profile, view))
        return false;
    uint64_t whole = view_whole(profile, view).weight;
    put_annotation_heading(out, profile, view, view->function,
                           percent_of(neighbours.self.weight, whole),
                           percent_of(neighbours.total.weight, whole));
    if (!put_calls(out, profile, view, "Callers, and theirs", &neighbours.callers) ||
        !put_calls(out, profile, view, "Callees", &neighbours.callees))
        return false;
    put_report_closing(out, view);
    return true;
}
