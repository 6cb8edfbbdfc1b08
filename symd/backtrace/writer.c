#include "symd/backtrace/writer.h"

#include "symd/base/demangled.h"
#include "symd/protocol/result_json.h"

enum {
    MOST_REMEMBERED = 1 << 16
};

static bool is_news(struct trace_writer *writer, uint64_t hash)
{
    if (writer->told.count == MOST_REMEMBERED)
        id_map_free(&writer->told);
    uint32_t *slot = id_map_slot(&writer->told, hash | 1);
    bool is_new = slot && *slot == NO_ID;
    if (slot)
        *slot = 0;
    return is_new;
}

static void tell_sighting(struct trace_writer *writer, const struct trace *trace,
                          const struct sighting *sighting)
{
    const struct slide_match *match = &sighting->match;
    if (!sighting->is_inferred ||
        !is_news(writer, hash_u64(hash_u64(match->slide) + (uintptr_t)match->build)))
        return;
    notify_warning(
        &writer->options->notifier, "line %llu: inferred %s at base 0x%llx, from %u frame%s%s",
        (unsigned long long)trace->line, build_label(match->build).text,
        (unsigned long long)(match->slide + match->build->start), match->fit.frames,
        match->fit.frames == 1 ? "" : "s",
        match->build->file ? "" : ", by symbols and lines alone, as its code is not at hand");
}

static void tell(struct trace_writer *writer, const struct window *window)
{
    vector_each(sighting, &window->sightings)
        tell_sighting(writer, &window->traces.items[sighting->trace], sighting);
    vector_each(trace, &window->traces)
        if (trace->problem && is_news(writer, hash_bytes(trace->problem, strlen(trace->problem))))
            notify_warning(&writer->options->notifier, "line %llu: %s",
                           (unsigned long long)trace->line, trace->problem);
}

/* NULL unless it says more than the frame does. It lasts until the next. */
static const struct symd_result *answer_of(struct trace_writer *writer,
                                           const struct held_frame *frame)
{
    struct build *build = frame->build;
    if (!build || frame->log.is_complete)
        return NULL;
    build->is_used = true;
    unsigned flags = SYMD_LOOKUP_SYMBOLS | (frame->is_return ? SYMD_LOOKUP_RETURN_ADDRESSES : 0);
    /* std prints the symbol's own name. With DWARF's generic arguments, one can fill a screen. */
    if (frame->log.form->has_exact_names && writer->options->names == SYMD_NAMES_FULL &&
        !writer->options->writes_json)
        flags |= SYMD_LOOKUP_CLASSIC;
    const struct symd_result *result =
        build_lookup(build, frame->address, flags, writer->options->names);
    if (result && result->reason == SYMD_REASON_STRIPPED &&
        is_news(writer, hash_u64((uintptr_t)build)))
        notify_warning(
            &writer->options->notifier,
            "%s is stripped; name its debug file with -e, or add it with 'symd cache add'",
            build_label(build).text);
    if (!result || !result->frame_count)
        return NULL;
    const struct symd_frame *outermost = symd_result_frame(result, result->frame_count - 1);
    bool only_demangles =
        outermost->function && outermost->linkage_name &&
        strcmp(outermost->function, outermost->linkage_name) != 0 &&
        bytes_equal(frame->log.symbol, (struct bytes){(const uint8_t *)outermost->linkage_name,
                                                      strlen(outermost->linkage_name)});
    bool adds_places = outermost->line || result->frame_count > 1;
    return !frame->log.symbol.size || adds_places || only_demangles ? result : NULL;
}

static void copy_span(struct text *out, const struct window *window, uint32_t start, uint32_t end)
{
    if (start < end)
        text_append(out, window->text.data + start, end - start);
}

/* Puts the writer's answer in place of a span, wrapped as the frame is. */
static void edit(struct trace_writer *writer, const struct window *window,
                 const struct held_frame *frame, struct raw_span span, uint32_t *copied)
{
    struct text *out = writer->out;
    const char *line_break = frame->wrapping.line_break;
    copy_span(out, window, *copied, span.start);
    *copied = span.end;
    struct bytes rest = {(const uint8_t *)writer->answer.data, writer->answer.length};
    for (const uint8_t *feed; rest.size && (feed = memchr(rest.data, '\n', rest.size));) {
        size_t length = (size_t)(feed - rest.data);
        write_quoted(out, (struct bytes){rest.data, length}, frame->wrapping.quote_depth);
        write_quoted(out, (struct bytes){(const uint8_t *)line_break, strlen(line_break)},
                     frame->wrapping.quote_depth);
        copy_span(out, window, frame->prefix.start, frame->prefix.end);
        rest = (struct bytes){feed + 1, rest.size - length - 1};
    }
    if (rest.size)
        write_quoted(out, rest, frame->wrapping.quote_depth);
    out->failed |= writer->answer.failed;
    writer->answer.length = 0;
}

static void write_text(struct trace_writer *writer, struct window *window)
{
    uint32_t copied = 0;
    vector_each(frame, &window->frames) {
        const struct log_form *form = frame->log.form;
        struct trace *trace = &window->traces.items[frame->trace];
        if (frame == window_frame(window, trace->first_frame) && frame->log.number &&
            frame->log.number == writer->next_number)
            trace->added_numbers = writer->added_numbers;
        struct log_answer answer = {answer_of(writer, frame), frame->address,
                                    frame->log.number + trace->added_numbers};
        if (trace->added_numbers && form->write_number) {
            form->write_number(&writer->answer, &frame->log, answer.number);
            edit(writer, window, frame, frame->number, &copied);
        }
        if (form->is_only_name) {
            AUTO_TEXT struct text buffer = {0};
            const char *name = name_in_style(window_string(window, frame->log.symbol),
                                             writer->options->names, &buffer);
            text_printable(&writer->answer, name ? name : "");
        } else if (answer.result) {
            form->write(&writer->answer, &frame->log, &answer);
            trace->added_numbers +=
                form->numbers_inlined_calls ? answer.result->frame_count - 1 : 0;
        }
        if (form->is_only_name || answer.result)
            edit(writer, window, frame, frame->replaced, &copied);
        writer->next_number = frame->log.number + 1;
        writer->added_numbers = trace->added_numbers;
    }
    copy_span(writer->out, window, copied, (uint32_t)window->text.length);
}

static void put_bytes(struct json_writer *json, struct window *window, const char *key,
                      struct bytes value)
{
    json_put_string(json, key, value.size ? window_string(window, value) : NULL);
}

static void put_build_id(struct json_writer *json, const struct build_id *id)
{
    struct build_id_text text = build_id_format(id);
    json_put_string(json, "build_id", id->size ? text.hex : NULL);
}

static void write_frame_json(struct trace_writer *writer, struct window *window,
                             struct json_writer *json, const struct held_frame *frame)
{
    const struct log_frame *log = &frame->log;
    json_begin_object(json, NULL);
    if (log->has_address)
        json_put_address(json, "address", log->address);
    else
        json_put_null(json, "address");
    put_bytes(json, window, "symbol", log->symbol);
    if (frame->build)
        json_put_string(json, "module", frame->build->name);
    else
        put_bytes(json, window, "module", log->module);
    put_build_id(json, frame->build ? &frame->build->id : &log->id);
    if (frame->build)
        json_put_address(json, "module_address", frame->address);
    else
        json_put_null(json, "module_address");
    json_put_bool(json, "return_address", frame->is_return);
    json_begin_array(json, "frames");
    struct held_frame wanting = *frame;
    wanting.log.symbol.size = 0;
    wanting.log.is_complete = false;
    const struct symd_result *result = answer_of(writer, &wanting);
    for (size_t depth = 0; result && depth < result->frame_count; depth++)
        frame_json(json, symd_result_frame(result, depth), true);
    json_end_array(json);
    json_end_object(json);
}

static bool is_trace(const struct window *window, const struct trace *trace)
{
    bool is_sure = trace->problem != NULL;
    trace_each_frame(frame, window, trace) is_sure |=
        frame->build || (!trace->form->is_tentative && !trace->form->is_only_name &&
                         (frame->log.has_address || !frame->log.is_complete));
    return is_sure;
}

static int compare_traces(const void *a, const void *b)
{
    const struct sighting *first = a, *second = b;
    int order = compare_u64(first->trace, second->trace);
    return order ? order : compare_u64(first->match.slide, second->match.slide);
}

static void write_module_json(struct json_writer *json, const struct sighting *sighting)
{
    const struct slide_match *match = &sighting->match;
    json_begin_object(json, NULL);
    json_put_string(json, "name", match->build->name);
    put_build_id(json, &match->build->id);
    json_put_address(json, "base", match->slide + match->build->start);
    json_put_number(json, "frame_count", match->fit.frames);
    json_put_bool(json, "inferred", sighting->is_inferred);
    json_end_object(json);
}

static void write_json(struct trace_writer *writer, struct window *window)
{
    vector_sort(&window->sightings, compare_traces);
    size_t sighting = 0;
    vector_each(trace, &window->traces) {
        if (!is_trace(window, trace))
            continue;
        struct json_writer json = {.out = writer->out};
        json_begin_object(&json, NULL);
        json_put_string(&json, "form", trace->form ? trace->form->name : "rust");
        json_put_number(&json, "line", trace->line);
        json_put_string(&json, "problem", trace->problem);
        json_begin_array(&json, "modules");
        for (; sighting < window->sightings.count &&
               &window->traces.items[window->sightings.items[sighting].trace] <= trace;
             sighting++)
            write_module_json(&json, &window->sightings.items[sighting]);
        json_end_array(&json);
        json_begin_array(&json, "stack");
        if (trace->form && trace->form->is_root_first)
            for (uint32_t i = trace->frame_count; i-- > 0;)
                write_frame_json(writer, window, &json,
                                 window_frame(window, trace->first_frame + i));
        else
            trace_each_frame(frame, window, trace) write_frame_json(writer, window, &json, frame);
        json_end_array(&json);
        json_end_object(&json);
        json_end_line(&json);
    }
}

void write_window(struct trace_writer *writer, struct window *window)
{
    tell(writer, window);
    if (writer->options->writes_json)
        write_json(writer, window);
    else
        write_text(writer, window);
}

void trace_writer_free(struct trace_writer *writer)
{
    id_map_free(&writer->told);
    text_free(&writer->answer);
}
