/* The call tree as text: top-down, or inverted, from where the time is spent to its callers. */
#include "symd/output/table.h"
#include "symd/output/writer.h"
#include "symd/view/frames.h"
#include "symd/view/outline.h"

/* Two columns a level, or one if the tree is too deep for that. */
static unsigned indent_step(const call_tree *tree, const struct view *view)
{
    vector_each(node, tree)
        if (node->depth > view_width(view) / 6)
            return 1;
    return 2;
}

bool write_tree(const struct profile *profile, const struct view *view, struct sink *sink)
{
    struct text *out = &sink->text;
    AUTO_VECTOR call_tree tree = {0};
    double smallest_share;
    if (!outline_build(&tree, profile, view, &smallest_share))
        return false;
    AUTO_TABLE struct table table = {
        .profile = profile,
        .view = view,
        .shares = {"Total", view->is_inverted ? NULL : "Self"},
        .columns = {{view->is_inverted ? "Function, and its callers" : "Function", CELL_NAME},
                    {view->is_inverted ? "At" : "Called at", CELL_PATH}},
    };
    AUTO_TEXT struct text text = {0};
    unsigned step = indent_step(&tree, view);
    for (const struct tree_node *node = tree.items + 1; node < tree.items + tree.count; node++) {
        uint32_t site = view->is_inverted ? node->frame : node->site;
        bool has_others = view->is_inverted ? node->has_other_frames : node->has_other_sites;
        text.length = 0;
        /* Lines within libraries would take half the page. */
        if (site != NO_ID &&
            (view->is_unfolded || !(profile_frame(profile, site)->flags & FRAME_LIBRARY)))
            view_place(&text, profile, view, profile_frame(profile, site));
        table_add(
            &table,
            (struct table_row){
                .weights = {node->total, node->self},
                .cells = {profile_string(profile, node->name), text_terminated(&text)},
                .remarks = {NULL, has_others ? ", ..." : NULL},
                .indent = step * (node->depth - 1),
                .flags = node->frame == NO_ID ? 0 : profile_frame(profile, node->frame)->flags,
            });
    }
    put_report_heading(out, profile, view);
    if (!table_write(&table, out))
        return false;
    text.length = 0;
    if (smallest_share > 0)
        text_format(&text, "\nFrames below %.2g%% are left out; --top N shows the N heaviest.",
                    smallest_share *
                        percent_of(tree.items[0].total, view_whole(profile, view).weight));
    put_wrapped_lines(out, view, text_terminated(&text) ?: "");
    put_report_closing(out, view);
    return !text.failed;
}
