#include "symd/output/flame_frames.h"

#include "symd/base/typeset.h"
#include "symd/view/frames.h"

#include <inttypes.h>

enum {
    MOST_ROWS = 1000,
    SHORTEST_CUT = 6,     /* letters, below which the end of a name is only clutter */
    LONGEST_TITLE = 2000, /* characters of a name, beyond which it loses its arguments */
};

struct painter {
    const struct profile *profile;
    const struct view *view;
    struct flame_frames *frames;
    struct text *out;
    struct text scratch;
    struct id_map runs; /* what folded frames hide, numbered in the order of drawing */
    uint32_t run_count;
    uint64_t whole;    /* what shares are of */
    uint64_t smallest; /* total that is drawn */
};

void flame_frames_free(struct flame_frames *frames)
{
    text_free(&frames->groups);
    text_free(&frames->note);
}

void put_xml_text(struct text *out, const char *string, bool has_lines)
{
    AUTO_TEXT struct text valid = {0};
    text_valid_utf8(&valid, string);
    out->failed |= valid.failed;
    for (const char *at = text_terminated(&valid) ?: ""; *at; at++) {
        /* XML has no way to write control characters, U+FFFE or U+FFFF. */
        bool is_noncharacter =
            at[0] == '\xef' && at[1] == '\xbf' && (at[2] == '\xbe' || at[2] == '\xbf');
        bool is_c1 = starts_c1_control((const uint8_t *)at);
        bool is_control = is_c1 || ((uint8_t)*at < ' ' && !(*at == '\n' && has_lines));
        if (*at == '<' || *at == '>' || *at == '&')
            text_string(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else
            text_char(out, (char)(is_control || is_noncharacter ? '?' : *at));
        at += is_noncharacter ? 2 : is_c1;
    }
}

/* Moves the scratch text to the output. */
static void put_scratch(struct painter *painter)
{
    put_xml_text(painter->out, text_terminated(&painter->scratch) ?: "", false);
    painter->scratch.length = 0;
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
                      const struct profile_frame *frame, const struct change *change)
{
    const struct profile *profile = painter->profile;
    const struct view *view = painter->view;
    struct text *out = painter->out, *line = &painter->scratch;
    text_string(out, "<title>");
    name_fit(line, name, LONGEST_TITLE);
    put_scratch(painter);
    text_char(out, '\n');
    if (view->weigh_by_period) {
        view_value(line, profile, view, node->total);
        text_string(line, ", ");
    }
    text_grouped(line, node->samples);
    text_format(line, " sample%s, %.2f%%", node->samples == 1 ? "" : "s",
                percent_of(node->total, painter->whole));
    if (change)
        put_change(line, change, node->total);
    if (frame && !(frame->flags & FRAME_MADE_UP))
        text_format(line, "%s, in %s", frame->flags & FRAME_INLINED ? ", inlined" : "",
                    view_module(profile, view, frame->module));
    if (node->inferred)
        text_format(line, ", inferred in %.0f%% of them", percent_of(node->inferred, node->total));
    put_scratch(painter);
    if (frame && frame->file && frame->line) {
        text_char(out, '\n');
        view_place(line, profile, view, frame);
        put_scratch(painter);
    }
    text_string(out, "</title>");
}

/* Of "[tokio, std: 9 frames]" it is the start that says most. */
static void put_made_up_label(struct painter *painter, const char *name, size_t letters)
{
    size_t length = strcspn(name, ",:]");
    if (length < letters)
        text_format(&painter->scratch, "%.*s]", (int)length, name);
    else
        text_string(&painter->scratch, "[\u2026]");
    put_scratch(painter);
}

/* The end of a name says most. */
static void put_label(struct painter *painter, const char *name, size_t letters)
{
    struct text *label = &painter->scratch;
    size_t length = name_fit(label, name, letters);
    const char *fitted = text_terminated(label) ?: "";
    if (length > letters && letters < SHORTEST_CUT) {
        fitted = "";
    } else if (length > letters && *fitted) {
        text_string(painter->out, "&#8230;");
        fitted += utf8_skip(fitted, label->length, length - letters + 1);
    }
    put_xml_text(painter->out, fitted, false);
    label->length = 0;
}

static void put_shape(struct painter *painter, const struct tree_node *node, const char *name,
                      uint64_t start)
{
    const struct flame_frames *frames = painter->frames;
    double scale = (PAGE_WIDTH - 2 * MARGIN) / (double)frames->tree->items[0].total;
    double x = (double)MARGIN + (double)start * scale, width = (double)node->total * scale;
    unsigned y = frames->is_inverted ? HEADER_HEIGHT + node->depth * ROW_HEIGHT
                                     : frames->height - MARGIN - (node->depth + 1) * ROW_HEIGHT;
    text_format(painter->out, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%u\"/>", x, y,
                width, ROW_HEIGHT - 1);
    size_t letters = width > 5 ? (size_t)(width - 5) / LETTER_WIDTH : 0;
    if (letters >= 3) {
        text_format(painter->out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + 12);
        bool is_made_up = node->frame != NO_ID &&
                          (profile_frame(painter->profile, node->frame)->flags & FRAME_MADE_UP);
        if (is_made_up && strlen(name) > letters)
            put_made_up_label(painter, name, letters);
        else
            put_label(painter, name, letters);
        text_string(painter->out, "</text>");
    }
}

/* An inverted graph has the same run above every leaf, so only the first spells it out. */
static void put_hidden(struct painter *painter, const struct profile_frame *frame)
{
    struct text *out = painter->out;
    uint32_t *run = id_map_slot(&painter->runs, frame->linkage_name + UINT64_C(1));
    if (!run) {
        out->failed = true;
    } else if (*run != NO_ID) {
        text_format(out, "<desc data-as=\"%u\"/>", *run);
    } else {
        *run = painter->run_count++;
        text_string(out, "<desc>");
        put_xml_text(out, profile_string(painter->profile, frame->linkage_name), true);
        text_string(out, "</desc>");
    }
}

static void put_node(struct painter *painter, const struct tree_node *node, uint64_t start)
{
    const struct flame_frames *frames = painter->frames;
    const struct profile_frame *frame =
        node->frame == NO_ID ? NULL : profile_frame(painter->profile, node->frame);
    const struct change *change =
        frames->changes ? &frames->changes[node - frames->tree->items] : NULL;
    const char *name = node->depth ? profile_string(painter->profile, node->name) : "all";
    struct text *out = painter->out;

    text_format(out, "<g class=\"%s%s\" data-span=\"%" PRIu64 " %" PRIu64 " %u\">",
                change  ? class_of_change(change, node->total)
                : frame ? frame_origin(frame)
                        : "thread",
                frame && (frame->flags & FRAME_INLINED) ? " inlined" : "", start, node->total,
                node->depth);
    put_title(painter, node, name, frame, change);
    if (frames->is_laid_out)
        put_shape(painter, node, name, start);
    if (frame && (frame->flags & FRAME_FOLDED))
        put_hidden(painter, frame);
    text_string(out, "</g>\n");
}

static bool is_drawn(const struct painter *painter, const struct tree_node *node)
{
    return node->total >= painter->smallest && node->depth < MOST_ROWS;
}

static void describe_losses(const struct painter *painter)
{
    struct flame_frames *frames = painter->frames;
    uint64_t total = frames->tree->items[0].total, ended = 0, lightest = total;
    bool is_too_deep = false;
    vector_each(node, frames->tree) {
        is_too_deep |= node->total >= painter->smallest && !is_drawn(painter, node);
        if (is_drawn(painter, node)) {
            ended += node->self;
            lightest = min_u64(lightest, node->total);
        }
    }
    if (ended == total)
        return;
    text_format(&frames->note, "Left out: frames below %.2g%%",
                percent_of(lightest, painter->whole));
    if (is_too_deep)
        text_format(&frames->note, " or past row %u", MOST_ROWS);
    text_format(&frames->note, ", which cuts %.2g%% of the stacks short",
                percent_of(total - ended, total));
}

/* False if they do not fit. */
static bool try_to_draw(struct painter *painter)
{
    struct flame_frames *frames = painter->frames;
    size_t count = 0;
    unsigned rows = 0;
    vector_each(node, frames->tree) {
        if (is_drawn(painter, node)) {
            count++;
            rows = (unsigned)max_u64(rows, node->depth + 1);
        }
    }
    if (count > frames->most_frames)
        return false;
    frames->height = HEADER_HEIGHT + rows * ROW_HEIGHT + MARGIN;
    uint64_t starts[MOST_ROWS + 1] = {0}; /* by depth */
    painter->out->length = 0;
    painter->run_count = 0;
    id_map_free(&painter->runs);
    vector_each(node, frames->tree) {
        if (!is_drawn(painter, node))
            continue;
        put_node(painter, node, starts[node->depth]);
        if (painter->out->length > frames->most_bytes)
            return false;
        starts[node->depth + 1] = starts[node->depth];
        starts[node->depth] += node->total;
    }
    return true;
}

bool flame_frames_draw(struct flame_frames *frames, const struct profile *profile,
                       const struct view *view)
{
    struct painter painter = {
        profile,      view, frames, &frames->groups, .whole = view_whole(profile, view).weight,
        .smallest = 1};
    while (!try_to_draw(&painter))
        painter.smallest = max_u64(painter.smallest + painter.smallest / 2 + 1,
                                   frames->tree->items[0].total / 10000);
    describe_losses(&painter);
    bool failed = painter.scratch.failed || frames->groups.failed || frames->note.failed;
    text_free(&painter.scratch);
    id_map_free(&painter.runs);
    return !failed;
}
