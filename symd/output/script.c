/* The text of `perf script`: each sample in time order, with one line for each frame. */
#include "symd/base/typeset.h"
#include "symd/output/writer.h"
#include "symd/profile/events.h"
#include "symd/view/name_text.h"

#include <inttypes.h>

/* The lines of each location, made once, since most locations come up again and again. */
struct lines {
    struct text text;
    VECTOR(size_t) starts; /* by location, and then the end */
};

static void lines_free(struct lines *lines)
{
    text_free(&lines->text);
    vector_free(&lines->starts);
}

/*
 * Readers drop a frame whose name starts with a parenthesis, and inferno splits one at each "->".
 * Neither can be escaped, so they are spelled as in GCC's {anonymous} and with a real arrow.
 */
static void put_name(struct text *text, const char *name)
{
    AUTO_TEXT struct text printable = {0};
    text_printable(&printable, name);
    char *at = text_terminated(&printable) ? printable.data : "";
    if (*at == '(') {
        const char *close = name_closing_bracket(at);
        if (close)
            at[close - at] = '}';
        *at = '{';
    }
    for (char *arrow; (arrow = strstr(at, "->")); at = arrow + strlen("->")) {
        text_append(text, at, (size_t)(arrow - at));
        text_string(text, "\u2192");
    }
    text_string(text, at);
    text->failed |= printable.failed;
}

static void format_location(struct text *text, const struct profile *profile, uint32_t id)
{
    const struct profile_location *location = &profile->locations.items[id];
    const struct profile_module *module = &profile->modules.items[location->module];
    uint64_t address = location->offset + (module->is_kernel ? module->base : 0);
    struct id_list chain = profile_chain(profile, id);
    for (uint32_t i = 0; i < chain.count; i++) {
        const struct profile_frame *frame = profile_frame(profile, chain.ids[i]);
        text_format(text, "\t%16" PRIx64 " ", address);
        if (frame->flags & FRAME_UNRESOLVED) {
            text_string(text, "[unknown]");
        } else {
            put_name(text, profile_string(profile, frame->name));
            text_char(text, '+');
            text_hex(text, location->symbol_offset, 1);
        }
        text_string(text, " (");
        size_t start = text->length;
        if (frame->flags & (FRAME_INLINED | FRAME_INFERRED))
            text_string(text, frame->flags & FRAME_INLINED ? "inlined" : "inferred");
        else
            text_printable(text, profile_string(profile, module->path));
        text_replace_since(text, start, ' ', '_'); /* readers take the last word as the module */
        text_replace_since(text, start, '(', '[');
        text_replace_since(text, start, ')', ']');
        text_string(text, ")\n");
    }
}

static void write_heading(struct text *text, const struct profile_thread *thread, const char *name,
                          const struct moment *moment, const char *event)
{
    /* Readers would take a line that starts with '#' for a comment, or with a space for a frame. */
    if (*name == '#' || *name == ' ')
        text_char(text, '_');
    text_printable(text, name);
    text_format(text, " %5d ", thread->tid);
    if (moment->cpu >= 0)
        text_format(text, "[%03d] ", moment->cpu);
    text_format(text, "%5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " ", moment->time / 1000000000,
                moment->time % 1000000000 / 1000, moment->period);
    text_printable(text, event);
    text_string(text, ": \n");
}

bool write_script(const struct profile *profile, const struct view *view, struct sink *sink)
{
    (void)view;
    CLEANUP(lines_free) struct lines lines = {0};
    if (!vector_reserve(&lines.starts, profile->locations.count + 1))
        return false;
    size_t *starts = lines.starts.items;
    starts[0] = 0;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        format_location(&lines.text, profile, i);
        starts[i + 1] = lines.text.length;
    }
    if (!text_terminated(&lines.text))
        return false;

    const char *event = profile_selection_name(profile);
    struct timeline_walk walk = {.timeline = profile->timeline};
    for (const struct moment *moment; sink_pump(sink) && (moment = timeline_next(&walk));) {
        const struct profile_sample *sample = &profile->samples.items[moment->sample];
        if (!profile_is_selected(profile, sample))
            continue;
        const struct profile_thread *thread = profile_thread(profile, sample->thread);
        write_heading(&sink->text, thread, profile_string(profile, thread->name), moment, event);
        struct id_list stack = profile_stack(profile, sample->stack);
        for (const uint32_t *id = stack.ids; id < stack.ids + stack.count; id++)
            text_append(&sink->text, lines.text.data + starts[*id], starts[*id + 1] - starts[*id]);
        text_char(&sink->text, '\n');
    }
    sink->error = sink->error ?: walk.error;
    return true;
}
