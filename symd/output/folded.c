/* Folded stacks: "thread;outer;inner COUNT", one line for each distinct stack. */
#include "symd/base/assistant.h"
#include "symd/base/prefetch.h"
#include "symd/base/typeset.h"
#include "symd/output/writer.h"
#include "symd/view/tree.h"

/* Writes some nodes, while the next ones grow. */
struct folded_writer {
    const struct profile *profile;
    struct sink *sink;
    bool may_use_thread;

    struct assistant assistant;
    call_tree nodes;
    struct text path;
    VECTOR(size_t) ends; /* of each ancestor's name in `path` */
};

static void folded_writer_free(struct folded_writer *writer)
{
    assistant_dismiss(&writer->assistant);
    vector_free(&writer->nodes);
    text_free(&writer->path);
    vector_free(&writer->ends);
}

static void write_node(struct folded_writer *writer, const struct tree_node *node)
{
    struct text *path = &writer->path, *out = &writer->sink->text;
    writer->ends.count = min_u64(writer->ends.count, node->depth - 1);
    path->length = writer->ends.count ? *vector_last(&writer->ends) : 0;
    if (writer->ends.count)
        text_char(path, ';');
    size_t start = path->length;
    text_printable(path, profile_string(writer->profile, node->name));
    text_replace_since(path, start, ';', ','); /* as in [u8; 2] */
    path->failed |= !vector_push(&writer->ends, path->length);
    if (node->self && !path->failed) {
        text_append(out, path->data, path->length);
        text_char(out, ' ');
        text_decimal(out, node->self);
        text_char(out, '\n');
    }
}

static void write_nodes(void *context)
{
    const size_t ahead = 4;
    struct folded_writer *writer = context;
    for (size_t i = 0; i < writer->nodes.count && sink_pump(writer->sink); i++) {
        if (i + ahead < writer->nodes.count)
            prefetch_lines(profile_string(writer->profile, writer->nodes.items[i + ahead].name), 2);
        if (writer->nodes.items[i].depth)
            write_node(writer, &writer->nodes.items[i]);
    }
}

static void take_nodes(void *context, call_tree *nodes, bool are_last)
{
    struct folded_writer *writer = context;
    assistant_wait(&writer->assistant);
    call_tree written = writer->nodes;
    writer->nodes = *nodes;
    *nodes = written;
    if (writer->may_use_thread && !are_last)
        assistant_give(&writer->assistant, write_nodes, writer);
    else
        write_nodes(writer);
}

bool write_folded(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(folded_writer_free)
    struct folded_writer writer = {profile, sink, .may_use_thread = view->threads > 1};
    struct tree_options options = tree_options_for(view);
    options.has_only_names = true;
    return call_tree_stream(profile, view, &options, take_nodes, &writer) && !writer.path.failed;
}
