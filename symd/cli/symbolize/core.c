/* Printing the stacks of a core file. */
#include "symd/base/clock.h"
#include "symd/base/size.h"
#include "symd/cli/common/console.h"
#include "symd/cli/symbolize/job.h"
#include "symd/cli/symbolize/signal_text.h"
#include "symd/protocol/result_json.h"
#include "symd/session/crash.h"

static const char *const endings[] = {
    [ENDING_TOO_DEEP] = "the stack goes on, past the limit of frames",
    [ENDING_NO_MEMORY] = "the core lacks the rest of the stack",
    [ENDING_NO_CODE] = "that address is in no program or library, so the stack ends here",
    [ENDING_NO_FILE] = "its callers cannot be found without that module's own file",
    [ENDING_NO_RULE] = "that module's unwind tables lead no further",
};

static const char *string_or_null(const struct profile *profile, uint32_t id)
{
    return id ? profile_string(profile, id) : NULL;
}

static struct symd_frame frame_of(const struct profile *profile, uint32_t id)
{
    const struct profile_frame *frame = profile_frame(profile, id);
    return (struct symd_frame){
        .function = frame->flags & FRAME_UNRESOLVED ? NULL : profile_string(profile, frame->name),
        .linkage_name = string_or_null(profile, frame->linkage_name),
        .file = string_or_null(profile, frame->file),
        .line = frame->line,
        .column = frame->column,
        .declaration_line = frame->declaration_line,
        .inlined = frame->flags & FRAME_INLINED,
    };
}

/* As nm shows it. Without the module's first page, it is an offset in the file. */
static uint64_t module_address(const struct mapped_code *code, uint64_t address)
{
    return address - (code->file.header.size ? code->file.slide : code->start - code->offset);
}

static void put_frame(struct text *out, const struct crash *crash, const struct crash_frame *place,
                      size_t number, struct symd_frame frame)
{
    const struct mapped_code *code = crash_code_of(crash, place);
    text_format(out, "  #%-3zu ", number);
    text_hex(out, place->address, 16);
    text_string(out, " in ");
    text_printable(out, frame.function ?: "??");
    if (frame.file) {
        text_string(out, " at ");
        text_printable(out, frame.file);
        if (frame.line)
            text_format(out, frame.column ? ":%u:%u" : ":%u", frame.line, frame.column);
    } else if (code) {
        text_string(out, " (");
        text_printable(out, code->path);
        text_char(out, '+');
        text_hex(out, module_address(code, place->address), 0);
        text_char(out, ')');
    }
    text_string(out, frame.inlined ? " (inlined)\n" : "\n");
}

static bool has_crashed(const struct crash *crash, const struct crash_stack *stack)
{
    return stack == crash->stacks.items && crash->core.signal.number;
}

static void put_stack(struct text *out, const struct crash *crash, const struct crash_stack *stack)
{
    text_format(out, "\nThread %d%s\n", stack->tid, has_crashed(crash, stack) ? " (crashed)" : "");
    for (size_t i = 0, number = 0; i < stack->frame_count; i++) {
        const struct crash_frame *place = &crash->frames.items[stack->first_frame + i];
        struct id_list chain = profile_chain(&crash->profile, place->location);
        for (uint32_t depth = 0; depth < chain.count; depth++)
            put_frame(out, crash, place, number++, frame_of(&crash->profile, chain.ids[depth]));
    }
    if (stack->ending)
        text_format(out, "  (%s)\n", endings[stack->ending]);
}

static void put_heading(struct text *out, const struct core_file *core)
{
    text_format(out, "Process %d (", core->pid);
    text_printable(out, core->name);
    text_string(out, core->signal.number ? ") got " : ") was running, and got no signal");
    if (core->signal.number) {
        put_signal_name(out, core->signal.number);
        put_signal_reason(out, &core->signal, core->pid);
    }
    text_string(out, "\nCommand: ");
    text_printable(out, core->command);
    text_char(out, '\n');
}

static void put_frame_json(struct json_writer *json, const struct crash *crash,
                           const struct crash_frame *place)
{
    const struct profile *profile = &crash->profile;
    const struct mapped_code *code = crash_code_of(crash, place);
    uint32_t module = profile->locations.items[place->location].module;
    json_begin_object(json, NULL);
    json_put_address(json, "address", place->address);
    json_put_string(json, "module", code ? code->path : NULL);
    json_put_string(json, "build_id",
                    string_or_null(profile, profile->modules.items[module].build_id));
    if (code && code->file.header.size)
        json_put_address(json, "module_address", module_address(code, place->address));
    else
        json_put_null(json, "module_address");
    json_begin_array(json, "frames");
    struct id_list chain = profile_chain(profile, place->location);
    for (uint32_t depth = 0; depth < chain.count; depth++) {
        struct symd_frame frame = frame_of(profile, chain.ids[depth]);
        if (frame.function || frame.file)
            frame_json(json, &frame, true);
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_stack_json(struct text *out, const struct crash *crash,
                           const struct crash_stack *stack)
{
    const struct core_signal *signal = &crash->core.signal;
    AUTO_TEXT struct text name = {0};
    put_signal_name(&name, signal->number);
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_string(&json, "form", "core");
    json_put_signed(&json, "pid", crash->core.pid);
    json_put_signed(&json, "tid", stack->tid);
    json_put_string(&json, "signal", has_crashed(crash, stack) ? text_terminated(&name) : NULL);
    if (has_crashed(crash, stack) && signal_has_address(signal))
        json_put_address(&json, "fault_address", signal->address);
    json_put_string(&json, "problem", endings[stack->ending]);
    json_begin_array(&json, "stack");
    for (size_t i = 0; i < stack->frame_count; i++)
        put_frame_json(&json, crash, &crash->frames.items[stack->first_frame + i]);
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}

static void explain_module(const struct image *image)
{
    const struct build_id *id = &image->identity.build_id;
    const char *fix = id->size ? "pass it with -e, add it with 'symd cache add', or try --fetch"
                               : "pass the file that ran with -e";
    if (image->cause == CAUSE_NOT_FOUND || image->cause == CAUSE_OTHER_BUILD)
        console_message("%s: build %s was not found%s; %s", image->path, build_id_format(id).hex,
                        image->cause == CAUSE_OTHER_BUILD ? ", and this file is another" : "", fix);
    else if (image->cause == CAUSE_STRIPPED && image->identity.kind == IMAGE_FILE)
        console_message("%s: is stripped, and no debug file%s%s was found; %s", image->path,
                        id->size ? " of build " : "", build_id_format(id).hex, fix);
    else if (image->cause && !id->size && image->cause != CAUSE_NO_SYMBOL)
        console_message("%s: the core has no build-id for it, and no file could be confirmed; %s",
                        image->path, fix);
    else if (image->cause == CAUSE_UNREADABLE)
        console_message("%s: %s; %s", image->path, cause_text(image->cause)->cause, fix);
}

static void explain(const struct crash *crash, const char *name, size_t size)
{
    if (crash->core.whole_size > size)
        console_message("%s: is truncated to %s of %s, so stacks may end early; check 'ulimit -c', "
                        "systemd's ExternalSizeMax and the free space",
                        name, size_format(size).text, size_format(crash->core.whole_size).text);
    for (size_t i = 1; i < crash->provider.images.count; i++) {
        const struct image *image = &crash->resolver.images.all.items[i];
        if (image_is_in_use(image))
            explain_module(image);
    }
}

bool symbolize_core(struct symbolize_job *job, const char *name, struct bytes contents,
                    struct symd_error *error)
{
    struct crash_options options = {
        .resolver = {.symbolizer = job->builds.symbolizer,
                     .names = job->options.names,
                     .wants_columns = true,
                     .notifier = job->options.notifier},
        .builds = &job->builds,
        .written = (int64_t)file_stamp_of_path(name).modified ?: clock_now(CLOCK_REALTIME),
    };
    CLEANUP(crash_free) struct crash crash = {0};
    if (!crash_read(&crash, name, contents, &options, error))
        return false;
    if (!job->options.writes_json)
        put_heading(&job->sink.text, &crash.core);
    vector_each(stack, &crash.stacks) {
        (job->options.writes_json ? put_stack_json : put_stack)(&job->sink.text, &crash, stack);
        sink_pump(&job->sink);
    }
    sink_flush(&job->sink);
    explain(&crash, name, contents.size);
    return true;
}
