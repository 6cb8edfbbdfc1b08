/* Folded stacks: "thread;outer;inner COUNT", one line for each distinct stack. */
#include "symd/base/typeset.h"
#include "symd/output/writer.h"
#include "symd/view/tree.h"

bool write_folded(const struct profile *profile, const struct view *view, struct sink *sink)
{
    AUTO_VECTOR call_tree tree = {0};
    struct tree_options options = tree_options_for(view);
    options.has_only_names = true;
    if (!call_tree_grow(&tree, profile, view, &options))
        return false;

    AUTO_TEXT struct text path = {0};
    AUTO_VECTOR VECTOR(size_t) ends = {0}; /* of each ancestor's name in `path` */
    for (size_t i = 1; i < tree.count && sink_pump(sink); i++) {
        const struct tree_node *node = &tree.items[i];
        ends.count = min_u64(ends.count, node->depth - 1);
        path.length = ends.count ? *vector_last(&ends) : 0;
        if (ends.count)
            text_char(&path, ';');
        size_t start = path.length;
        text_printable(&path, profile_string(profile, node->name));
        text_replace_since(&path, start, ';', ','); /* as in [u8; 2] */
        if (path.failed || !vector_push(&ends, path.length))
            return false;
        if (node->self) {
            text_append(&sink->text, path.data, path.length);
            text_char(&sink->text, ' ');
            text_decimal(&sink->text, node->self);
            text_char(&sink->text, '\n');
        }
    }
    return true;
}
