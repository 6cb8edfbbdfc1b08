/*
 * A flame graph as one SVG file. It is a complete picture without its script, which adds zoom,
 * search, the opening of folded frames and the inverted graph. Names appear only as character data,
 * never in the script or in an attribute.
 */
#include "symd/output/flame_graph.h"

#include "symd/base/parallel.h"
#include "symd/output/flame_frames.h"
#include "symd/view/frames.h"

/* A browser opens this many frames in a moment, and the two graphs together stay below 5 MB. */
enum {
    MOST_FRAMES = 10000,
    MOST_BYTES = 3400000,
    MOST_OTHER_FRAMES = 4000,
    MOST_OTHER_BYTES = 1200000,
    LONGEST_LINE = 160, /* of the header */
};

static const char script[] = {
#include "symd/output/flame_graph.js.inc"
};

static const char style[] =
    "text{font:11.5px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1d1d1f;"
    "pointer-events:none}\n"
    "#heading{font-size:15px;font-weight:bold}.note{fill:#666}\n"
    ".graph g{cursor:pointer}\n"
    ".graph rect{stroke:#fff;stroke-width:.4}\n"
    ".graph g:hover>rect{stroke:#000;stroke-width:1}\n"
    ".own{fill:#f59a48}.own.inlined{fill:#fbc58c}\n"
    ".dependency{fill:#b3a2de}.dependency.inlined{fill:#dcd4f1}\n"
    ".standard{fill:#85b5e0}.standard.inlined{fill:#cfe2f4}\n"
    ".kernel{fill:#74c07e}.kernel.inlined{fill:#c6e6c8}\n"
    ".other{fill:#e3cd7a}.other.inlined{fill:#f1e6bb}\n"
    ".folded,.hidden{fill:#dde3ea}.folded text{font-style:italic}.hidden{fill:#eef1f5}\n"
    ".wait{fill:#e88f9c}.unresolved{fill:#c4c4c4}.thread{fill:#e4e0da}\n"
    ".more{fill:#f8b4ab}.much.more{fill:#f0705f}.same{fill:#e8e8e8}\n"
    ".less{fill:#b3d1f5}.much.less{fill:#64a2ec}\n"
    ".graph .match>rect{fill:#f272d0}\n"
    ".graph .above{opacity:.55}\n";

/* A class and its label. */
typedef const char *const legend_entry[2];

static legend_entry changes[] = {
    {"much more", "much more"}, {"more", "more"},           {"same", "within noise"},
    {"less", "less"},           {"much less", "much less"}, {NULL},
};

static legend_entry origins[] = {
    {"own", "your code"},
    {"own inlined", "paler if inlined"},
    {"dependency", "dependency"},
    {"standard", "standard library"},
    {"kernel", "kernel"},
    {"other", "other"},
    {"unresolved", "unresolved"},
    {"folded", "folded"},
    {NULL},
};

static void put_legend(struct text *out, legend_entry *legend)
{
    for (size_t x = MARGIN; (*legend)[0]; legend++) {
        text_format(out, "<rect class=\"%s\" x=\"%zu\" y=\"33\" width=\"12\" height=\"12\"/>",
                    (*legend)[0], x);
        text_format(out, "<text x=\"%zu\" y=\"43\">%s</text>\n", x + 16, (*legend)[1]);
        x += 32 + LETTER_WIDTH * strlen((*legend)[1]);
    }
}

/* Ends a <text> element with the start of `line`. */
static void put_header_line(struct text *out, struct text *line)
{
    line->length = utf8_skip(line->data, line->length, LONGEST_LINE);
    put_xml_text(out, text_terminated(line) ?: "", false);
    text_string(out, "</text>\n");
    out->failed |= line->failed;
}

static void add_sentence(struct text *line, const struct text *sentence)
{
    if (sentence->length) {
        text_append(line, sentence->data, sentence->length);
        text_string(line, ". ");
    }
    line->failed |= sentence->failed;
}

/* All that a graph does not show. */
static void put_note(struct text *out, const struct profile *profile, const struct view *view,
                     const char *id, const struct flame_frames *frames)
{
    AUTO_TEXT struct text line = {0};
    AUTO_TEXT struct text sentence = {0};
    add_sentence(&line, &frames->note);
    describe_patterns(&sentence, profile, view);
    add_sentence(&line, &sentence);
    sentence.length = 0;
    describe_waits(&sentence, profile);
    add_sentence(&line, &sentence);
    sentence.length = 0;
    describe_other_events(&sentence, profile);
    add_sentence(&line, &sentence);
    text_format(out, "<text id=\"%s-note\" class=\"note\" x=\"%u\" y=\"63\"%s>", id, MARGIN,
                frames->is_laid_out ? "" : " display=\"none\"");
    put_header_line(out, &line);
}

static void put_graph(struct text *out, const char *id, const struct flame_frames *frames)
{
    text_format(out, "<g id=\"%s\" class=\"graph%s\"%s>\n", id,
                frames->is_inverted ? " inverted" : "",
                frames->is_laid_out ? "" : " display=\"none\"");
    text_append(out, frames->groups.data, frames->groups.length);
    text_string(out, "</g>\n");
}

/* `other` is the same profile the other way up, or NULL. */
static void put_page(struct text *out, const struct profile *profile, const struct view *view,
                     const struct flame_frames *shown, const struct flame_frames *other,
                     const struct flame_comparison *comparison)
{
    text_format(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
                "viewBox=\"0 0 %u %u\">\n<style>\n%s</style>\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                PAGE_WIDTH, shown->height, PAGE_WIDTH, shown->height, style);
    put_graph(out, "frames", shown);
    if (other)
        put_graph(out, "other", other);

    AUTO_TEXT struct text heading = {0};
    if (comparison)
        text_string(&heading, comparison->heading);
    else
        describe_selection(&heading, profile, view);
    text_format(out, "<g id=\"header\"><rect width=\"100%%\" height=\"%u\" fill=\"#fff\"/>\n",
                HEADER_HEIGHT - 4);
    text_format(out, "<text id=\"heading\" x=\"%u\" y=\"22\">", MARGIN);
    put_header_line(out, &heading);
    put_legend(out, comparison ? changes : origins);
    put_note(out, profile, view, "frames", shown);
    if (other)
        put_note(out, profile, view, "other", other);
    text_format(out, "<text id=\"details\" x=\"%u\" y=\"82\"/></g>\n<script><![CDATA[\n", MARGIN);
    text_append(out, script, sizeof script);
    text_string(out, "]]></script>\n</svg>\n");
}

static struct flame_frames frames_to_show(const struct view *view)
{
    return (struct flame_frames){.is_inverted = view->is_inverted,
                                 .is_laid_out = true,
                                 .most_frames = MOST_FRAMES,
                                 .most_bytes = MOST_BYTES};
}

bool draw_flame_graph(const struct profile *profile, const struct view *view, const call_tree *tree,
                      const struct flame_comparison *comparison, struct sink *sink)
{
    CLEANUP(flame_frames_free) struct flame_frames shown = frames_to_show(view);
    shown.tree = tree;
    shown.changes = comparison->changes;
    if (!flame_frames_draw(&shown, profile, view))
        return false;
    put_page(&sink->text, profile, view, &shown, NULL, comparison);
    return true;
}

/* The two on a page only read the profile, so each has a thread. */
struct graph {
    const struct profile *profile;
    const struct view *view;
    call_tree tree;
    struct flame_frames frames;
    bool is_drawn;
};

static void graph_free(struct graph *graph)
{
    vector_free(&graph->tree);
    flame_frames_free(&graph->frames);
}

static void draw_graph(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const uint32_t distinct = FRAME_INLINED | FRAME_KERNEL | FRAME_FOLDED;
    struct graph *graph = ((struct graph **)context)[index];
    struct view turned = *graph->view;
    turned.is_inverted = graph->frames.is_inverted;
    graph->frames.tree = &graph->tree;
    graph->is_drawn = call_tree_build(&graph->tree, graph->profile, &turned, distinct) &&
                      flame_frames_draw(&graph->frames, graph->profile, graph->view);
}

bool write_flame_graph(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(graph_free) struct graph shown = {profile, view, .frames = frames_to_show(view)};
    CLEANUP(graph_free)
    struct graph other = {profile, view,
                          .frames = {.is_inverted = !view->is_inverted,
                                     .most_frames = MOST_OTHER_FRAMES,
                                     .most_bytes = MOST_OTHER_BYTES}};
    struct graph *graphs[] = {&shown, &other};
    parallel_for(view->threads, COUNT_OF(graphs), draw_graph, graphs);
    if (!shown.is_drawn || !other.is_drawn)
        return false;
    put_page(&sink->text, profile, view, &shown.frames, &other.frames, NULL);
    return true;
}
