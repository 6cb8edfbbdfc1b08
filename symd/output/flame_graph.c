/*
 * A flame graph as one SVG file. It is a complete picture without its script, which adds zoom and
 * search. Names appear only as character data, never in the script or in an attribute.
 */
#include "symd/output/flame_graph.h"

#include "symd/base/file.h"
#include "symd/base/typeset.h"

#include <inttypes.h>

/* In pixels. flame_graph.js lays frames out by the same figures. */
enum {
    PAGE_WIDTH = 1200,
    MARGIN = 10,
    HEADER_HEIGHT = 76,
    ROW_HEIGHT = 17,
    LETTER_WIDTH = 7,
};

/* A frame below this share is left out, to keep the file small enough for a browser. */
static const double smallest_share = 1e-4;

static const char script[] = {
#include "symd/output/flame_graph.js.inc"
};

static const char style[] =
    "text{font:11.5px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1d1d1f;"
    "pointer-events:none}\n"
    "#heading{font-size:15px;font-weight:bold}\n"
    "#frames g{cursor:pointer}\n"
    "#frames rect{stroke:#fff;stroke-width:.4}\n"
    "#frames g:hover>rect{stroke:#000;stroke-width:1}\n"
    ".program{fill:#f59a48}.program.inlined{fill:#fcd5a6}\n"
    ".standard{fill:#78aede}.standard.inlined{fill:#c8dff3}\n"
    ".kernel{fill:#74c07e}.kernel.inlined{fill:#c6e6c8}\n"
    ".unresolved{fill:#c4c4c4}.thread{fill:#e4e0da}\n"
    ".more{fill:#f8b4ab}.much.more{fill:#f0705f}.same{fill:#e8e8e8}\n"
    ".less{fill:#b3d1f5}.much.less{fill:#64a2ec}\n"
    "#frames .match>rect{fill:#e879e0}\n"
    "#frames .above{opacity:.55}\n";

struct painter {
    const struct profile *profile;
    const struct view *view;
    struct text *out;
    struct text scratch;
    uint64_t total;
    unsigned height;
    const struct flame_comparison *comparison;
    const struct change *change; /* of the node that is being drawn; NULL without a comparison */
};

/* Appends the first `limit` characters of a string as XML character data. */
static void put_escaped(struct painter *painter, const char *string, size_t limit)
{
    struct text *valid = &painter->scratch;
    valid->length = 0;
    text_valid_utf8(valid, string);
    size_t size = utf8_skip(valid->data, valid->length, limit);
    for (size_t i = 0; i < size; i++) {
        char c = valid->data[i];
        /* XML has no way to write control characters, U+FFFE or U+FFFF. */
        bool is_noncharacter = c == '\xef' && valid->data[i + 1] == '\xbf' &&
                               (valid->data[i + 2] == '\xbe' || valid->data[i + 2] == '\xbf');
        if (c == '<' || c == '>' || c == '&')
            text_string(painter->out, c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;");
        else
            text_char(painter->out, (char)((uint8_t)c < ' ' || is_noncharacter ? '?' : c));
        i += is_noncharacter ? 2 : 0;
    }
}

static const char *class_of(const struct profile_frame *frame)
{
    if (!frame)
        return "thread";
    if (frame->flags & FRAME_KERNEL)
        return "kernel";
    if (frame->flags & FRAME_UNRESOLVED)
        return "unresolved";
    return frame->flags & FRAME_STANDARD ? "standard" : "program";
}

/* Much is a third more than before, or a quarter less. */
static const char *class_of_change(const struct change *change, uint64_t total)
{
    double before = (double)total - change->weight;
    if (change->is_noise)
        return "same";
    if (change->weight > 0)
        return change->weight > before / 3 ? "much more" : "more";
    return -change->weight > before / 4 ? "much less" : "less";
}

static void put_change(struct text *out, const struct change *change, uint64_t total)
{
    double before = (double)total - change->weight;
    if (before < 0.5)
        text_string(out, ", new");
    else
        text_format(out, ", %+.1f%% on before", 100 * change->weight / before);
    text_string(out, change->is_noise ? " (within noise)" : "");
}

/* The tooltip: the name, then the share and the module, then the hottest line. */
static void put_title(struct painter *painter, const struct tree_node *node, const char *name,
                      const struct profile_frame *frame)
{
    const struct profile *profile = painter->profile;
    struct text *out = painter->out;
    text_string(out, "<title>");
    put_escaped(painter, name, SIZE_MAX);
    text_char(out, '\n');
    text_grouped(out, node->total);
    text_format(out, " %s%s, %.2f%%", painter->view->weigh_by_period ? "event" : "sample",
                node->total == 1 ? "" : "s", percent_of(node->total, painter->total));
    if (painter->change)
        put_change(out, painter->change, node->total);
    if (frame) {
        const char *module = profile_string(profile, profile->modules.items[frame->module].path);
        text_string(out, frame->flags & FRAME_INLINED ? ", inlined, in " : ", in ");
        put_escaped(painter, path_base_name(module), SIZE_MAX);
    }
    if (node->inferred) {
        text_string(out, ", inferred in ");
        text_grouped(out, node->inferred);
    }
    if (frame && frame->file) {
        text_char(out, '\n');
        AUTO_TEXT struct text path = {0};
        view_path(&path, painter->view, profile_string(profile, frame->file));
        put_escaped(painter, text_terminated(&path) ?: "", SIZE_MAX);
        if (frame->line)
            text_format(out, ":%u", frame->line);
    }
    text_string(out, "</title>");
}

static void put_node(struct painter *painter, const struct tree_node *node, uint64_t start)
{
    const struct profile_frame *frame =
        node->frame == NO_ID ? NULL : profile_frame(painter->profile, node->frame);
    const char *name = node->depth ? profile_string(painter->profile, node->name) : "all";
    double scale = (PAGE_WIDTH - 2.0 * MARGIN) / (double)painter->total;
    double x = MARGIN + (double)start * scale, width = (double)node->total * scale;
    unsigned y = painter->height - MARGIN - (node->depth + 1) * ROW_HEIGHT;
    struct text *out = painter->out;

    text_format(out, "<g class=\"%s%s\" data-span=\"%" PRIu64 " %" PRIu64 "\">",
                painter->change ? class_of_change(painter->change, node->total) : class_of(frame),
                frame && (frame->flags & FRAME_INLINED) ? " inlined" : "", start, node->total);
    put_title(painter, node, name, frame);
    text_format(out, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%u\"/>", x, y, width,
                ROW_HEIGHT - 1);
    size_t letters = width > 5 ? (size_t)((width - 5) / LETTER_WIDTH) : 0;
    if (letters >= 3) {
        bool fits = utf8_count(name, strlen(name)) <= letters;
        text_format(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + 12);
        put_escaped(painter, name, fits ? letters : letters - 1);
        text_string(out, fits ? "</text>" : "&#8230;</text>");
    }
    text_string(out, "</g>\n");
}

static void put_header(struct painter *painter)
{
    /* A class and its label. */
    static const char *const changes[][2] = {
        {"much more", "much more"}, {"more", "more"},           {"same", "within noise"},
        {"less", "less"},           {"much less", "much less"}, {NULL},
    };
    static const char *const origins[][2] = {
        {"program", "program"},
        {"program inlined", "inlined"},
        {"standard", "standard library"},
        {"standard inlined", "inlined"},
        {"kernel", "kernel"},
        {"unresolved", "unresolved"},
        {NULL},
    };
    struct text *out = painter->out;
    AUTO_TEXT struct text heading = {0};
    describe_selection(&heading, painter->profile, painter->view);
    const char *words =
        painter->comparison ? painter->comparison->heading : text_terminated(&heading);
    const char *const(*legend)[2] = painter->comparison ? changes : origins;

    text_format(out, "<g id=\"header\"><rect width=\"100%%\" height=\"%u\" fill=\"#fff\"/>\n",
                HEADER_HEIGHT - 4);
    text_format(out, "<text id=\"heading\" x=\"%u\" y=\"22\">", MARGIN);
    put_escaped(painter, words ? words : "", SIZE_MAX);
    text_string(out, "</text>\n");
    size_t x = MARGIN;
    for (size_t i = 0; legend[i][0]; i++) {
        text_format(out, "<rect class=\"%s\" x=\"%zu\" y=\"33\" width=\"12\" height=\"12\"/>",
                    legend[i][0], x);
        text_format(out, "<text x=\"%zu\" y=\"43\">%s</text>\n", x + 16, legend[i][1]);
        x += 32 + LETTER_WIDTH * strlen(legend[i][1]);
    }
    text_format(out, "<text id=\"details\" x=\"%u\" y=\"64\"/></g>\n", MARGIN);
}

static bool is_drawn(const struct painter *painter, const struct tree_node *node)
{
    return node->total && (double)node->total >= smallest_share * (double)painter->total;
}

bool draw_flame_graph(const struct profile *profile, const struct view *view, const call_tree *tree,
                      const struct flame_comparison *comparison, struct sink *sink)
{
    struct text *out = &sink->text;
    struct painter painter = {profile, view, out, .total = tree->items[0].total,
                              .comparison = comparison};
    uint32_t deepest = 0;
    vector_each(node, tree)
        if (is_drawn(&painter, node) && node->depth > deepest)
            deepest = node->depth;
    painter.height = HEADER_HEIGHT + (deepest + 1) * ROW_HEIGHT + MARGIN;
    AUTO_FREE uint64_t *starts =
        allocate_zeroed((size_t)deepest + 2, sizeof *starts); /* by depth */
    if (!starts)
        return false;

    text_format(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
                "viewBox=\"0 0 %u %u\">\n<style>\n%s</style>\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<g id=\"frames\">\n",
                PAGE_WIDTH, painter.height, PAGE_WIDTH, painter.height, style);
    vector_each(node, tree) {
        if (node->depth > deepest)
            continue;
        painter.change = comparison ? &comparison->changes[node - tree->items] : NULL;
        if (is_drawn(&painter, node) && sink_pump(sink))
            put_node(&painter, node, starts[node->depth]);
        starts[node->depth + 1] = starts[node->depth];
        starts[node->depth] += node->total;
    }
    text_string(out, "</g>\n");
    put_header(&painter);
    text_string(out, "<script><![CDATA[\n");
    text_append(out, script, sizeof script);
    text_string(out, "]]></script>\n</svg>\n");

    bool failed = painter.scratch.failed;
    text_free(&painter.scratch);
    return !failed;
}

bool write_flame_graph(const struct profile *profile, const struct view *view, struct sink *sink)
{
    AUTO_VECTOR call_tree tree = {0};
    return call_tree_build(&tree, profile, view, FRAME_INLINED | FRAME_KERNEL) &&
           draw_flame_graph(profile, view, &tree, NULL, sink);
}
