#include "symd/output/assembly.h"

#include "symd/base/file.h"
#include "symd/base/typeset.h"
#include "symd/output/assembly_json.h"
#include "symd/source/text.h"

enum {
    SHARES_WIDTH = 25,
    ADDRESS_WIDTH = 8,
};

struct writer {
    const struct profile *profile;
    const struct view *view;
    struct text *out;
    struct picked_function function;
    struct copies copies;
    struct source_texts sources;
    struct text scratch;
};

static void writer_free(struct writer *writer)
{
    picked_function_free(&writer->function);
    copies_free(&writer->copies);
    source_texts_free(&writer->sources);
    text_free(&writer->scratch);
}

static void put_scratch(struct writer *writer)
{
    text_printable(writer->out, text_terminated(&writer->scratch) ?: "");
    writer->scratch.length = 0;
}

/* `before` and FILE:LINE, if there is a line. */
static void put_position(struct writer *writer, const char *before, const struct symd_frame *frame)
{
    if (!frame->file || !frame->line)
        return;
    text_string(&writer->scratch, before);
    view_path(&writer->scratch, writer->view, frame->file);
    text_format(&writer->scratch, ":%u", frame->line);
    put_scratch(writer);
}

static void put_function(struct writer *writer, const struct symd_frame *frame)
{
    text_printable(writer->out, frame && frame->function ? frame->function : "?");
}

static void put_heading(struct writer *writer, const struct copy *copy)
{
    const struct copies *copies = &writer->copies;
    const struct listing *listing = &copies->listings.items[copy->listing];
    struct text *out = writer->out;
    uint64_t size = 0;
    for (size_t i = 0; i < listing->instructions.count; i++)
        if (copy_holds(copy, symd_results_get(listing->places, i)))
            size += listing->instructions.items[i].size;
    text_format(out, "\nCopy %td of %zu: %.1f%% self, %.1f%% total, ",
                copy - copies->list.items + 1, copies->list.count,
                percent_of(copy->charge.self, copies->whole),
                percent_of(copy->charge.total, copies->whole));
    text_grouped(out, size);
    text_string(out, " bytes of ");
    put_function(writer, frame_at_level(copy->example, copy->callers));
    text_string(out, " in ");
    text_printable(out, path_base_name(profile_module_path(writer->profile, listing->module)));
    for (uint32_t level = copy->callers; level--;) {
        text_string(out, "\n  inlined into ");
        put_function(writer, frame_at_level(copy->example, level));
        put_position(writer, " at ", frame_at_level(copy->example, level));
    }
    text_string(out, "\n\n  Local    Self   Total  Address  Instruction\n");
}

static bool same_line(const struct symd_frame *a, const struct symd_frame *b)
{
    return a && b && a->line == b->line && same_string(a->file, b->file) &&
           same_string(a->function, b->function);
}

static void put_own_line(struct writer *writer, const struct symd_frame *frame)
{
    text_format(writer->out, "%*s", SHARES_WIDTH, "");
    if (!frame || !frame->file || !frame->line) {
        text_string(writer->out, "(on no line)\n");
        return;
    }
    const struct source_file *file = source_open(&writer->sources, frame->file, true);
    const char *text = file ? source_line(&writer->sources, file, frame->line) : "";
    text_printable(writer->out,
                   writer->view->has_full_paths ? frame->file : path_base_name(frame->file));
    text_format(writer->out, ":%u%s%s\n", frame->line, *text ? "  " : "", text + strspn(text, " "));
}

/*
 * Shows what differs from the place of the instruction before, which may be NULL: the function's
 * own line, and the calls inlined into it, with ".." for those that go on.
 */
static void put_chain(struct writer *writer, const struct copy *copy,
                      const struct symd_result *place, const struct symd_result *before)
{
    uint32_t level = copy->callers;
    while (before && same_line(frame_at_level(place, level), frame_at_level(before, level)))
        level++;
    if (before && level >= place->frame_count && level >= before->frame_count)
        return;
    if (level == place->frame_count && level > copy->callers)
        level--; /* back from an inlined call, to the line that made it */
    if (level == copy->callers)
        put_own_line(writer, frame_at_level(place, level++));
    if (level >= place->frame_count)
        return;
    text_format(writer->out, "%*sinlined: %s", SHARES_WIDTH + ADDRESS_WIDTH + 3, "",
                level > copy->callers + 1 ? ".. > " : "");
    for (; level < place->frame_count; level++) {
        put_function(writer, frame_at_level(place, level));
        text_string(writer->out, level + 1 < place->frame_count ? " > " : "");
    }
    put_position(writer, " at ", symd_result_frame(place, 0));
    text_char(writer->out, '\n');
}

static void put_share(struct text *out, uint64_t part, uint64_t whole)
{
    if (part)
        text_format(out, "%6.2f%% ", percent_of(part, whole));
    else
        text_string(out, "        ");
}

static void put_instruction(struct writer *writer, const struct copy *copy, size_t index)
{
    const struct listing *listing = &writer->copies.listings.items[copy->listing];
    const struct instruction *instruction = &listing->instructions.items[index];
    const struct charge *charge = &listing->charges[index];
    struct text *out = writer->out;
    put_share(out, charge->self, copy->charge.self);
    put_share(out, charge->self, writer->copies.whole);
    put_share(out, charge->total, writer->copies.whole);
    text_format(out, "%*jx  %s", ADDRESS_WIDTH, (uintmax_t)instruction->address, instruction->text);

    code_name_target(listing->code, instruction, &writer->scratch);
    if (writer->scratch.length) {
        text_string(out, "  <");
        put_scratch(writer);
        text_char(out, '>');
    }
    if (instruction->flow == FLOW_BRANCH) {
        const char *taken = code_panic_from(listing->code, instruction->target);
        const char *passed =
            code_panic_from(listing->code, instruction->address + instruction->size);
        if (taken || passed)
            text_format(out, "  [%s: panics %s taken]", taken ?: passed, taken ? "if" : "unless");
    }
    text_char(out, '\n');
}

static void put_copy(struct writer *writer, const struct copy *copy)
{
    const struct listing *listing = &writer->copies.listings.items[copy->listing];
    const struct symd_result *before = NULL;
    size_t expected = 0;
    put_heading(writer, copy);
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const struct symd_result *place = symd_results_get(listing->places, i);
        if (!copy_holds(copy, place))
            continue;
        if (before && i != expected) /* its caller's code lies between */
            text_format(writer->out, "%*s...\n", SHARES_WIDTH + 4, "");
        put_chain(writer, copy, place, before);
        put_instruction(writer, copy, i);
        before = place;
        expected = i + 1;
    }
}

bool write_assembly(const struct profile *profile, const struct view *view,
                    const struct annotate_options *options, const struct code_source *source,
                    struct text *out, struct symd_error *error)
{
    CLEANUP(writer_free)
    struct writer writer = {
        profile, view, out,
        .sources = {&options->places, options->recorded_at, .notifier = options->notifier}};
    const struct copies *copies = &writer.copies;
    if (!pick_function(&writer.function, profile, options->function, options->notifier, error) ||
        !copies_find(&writer.copies, profile, view, &writer.function, source, error))
        return false;
    if (copies->lack.status != SYMD_OK)
        notify_warning(options->notifier, "some copies are left out: %s", copies->lack.message);
    if (options->is_json) {
        put_assembly_json(out, profile, view, writer.function.name.data, copies);
        return true;
    }

    put_annotation_heading(out, profile, view, &writer.function,
                           percent_of(copies->sum.self, copies->whole),
                           percent_of(copies->sum.total, copies->whole));
    for (size_t i = 0; i < min_u64(copies->list.count, view->rows); i++)
        put_copy(&writer, &copies->list.items[i]);
    if (copies->list.count > view->rows)
        text_format(out, "\n--top %zu shows the other copies.\n", copies->list.count);
    return (!writer.sources.failed && !writer.scratch.failed) || fail_memory(error);
}
