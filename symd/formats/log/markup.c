/*
 * LLVM's symbolizer markup: {{{tag:field:...}}} anywhere in a line. `module` and `mmap` say where
 * each build lies, and come first. Answers are written as llvm-symbolizer --filter-markup does.
 */
#include "symd/formats/log/form.h"

static void write_backtrace(struct text *out, const struct log_frame *frame,
                            const struct log_answer *answer)
{
    const struct symd_result *result = answer->result;
    uint64_t step = answer->address - result->address;
    for (unsigned depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(result, depth);
        unsigned long long number = frame->number;
        text_format(out, "%s%*s#%llu", depth ? "\n" : "", number < 10 ? 4 : 3, "", number);
        if (call->inlined)
            text_format(out, ".%-2u ", depth + 1);
        else
            text_string(out, "    ");
        text_hex(out, frame->address - step, 16);
        text_char(out, ' ');
        write_function(out, call);
        if (write_place(out, " ", call, false))
            text_format(out, ":%u", call->column);
        text_string(out, " (");
        write_bytes(out, frame->module);
        text_char(out, '+');
        text_hex(out, result->address, 0);
        text_char(out, ')');
    }
}

static void write_code(struct text *out, const struct log_frame *frame,
                       const struct log_answer *answer)
{
    (void)frame;
    const struct symd_frame *call = symd_result_frame(answer->result, 0);
    write_function(out, call);
    if (write_place(out, "[", call, false))
        text_char(out, ']');
}

static void write_name(struct text *out, const struct log_frame *frame,
                       const struct log_answer *answer)
{
    (void)frame;
    write_function(out, symd_result_frame(answer->result, 0));
}

static const struct log_form backtrace = {
    .name = "markup", .grouping = GROUPED_BY_NUMBER, .write = write_backtrace};
static const struct log_form code = {
    .name = "markup", .grouping = GROUPED_BY_LINE, .write = write_code};
static const struct log_form data = {
    .name = "markup", .grouping = GROUPED_BY_LINE, .write = write_name};
static const struct log_form symbol = {
    .name = "markup", .grouping = GROUPED_BY_LINE, .is_only_name = true, .write = write_name};

/* A number as in C, and the colon after it if there is one. */
static bool scan_field(struct cursor *fields, uint64_t *number)
{
    return (scan_hex(fields, number) ||
            scan_number(fields, scan_peek(fields) == '0' ? 8 : 10, number)) &&
           (scan_char(fields, ':') || !cursor_left(fields));
}

static bool read_module(struct log_reader *reader, struct cursor fields)
{
    uint64_t number;
    struct build_id id;
    if (!scan_field(&fields, &number))
        return false;
    struct bytes name = scan_until(&fields, ":");
    if (!scan_literal(&fields, ":elf:") || !scan_build_id(&fields, &id))
        return false;
    add_module(reader, number, name, &id);
    return true;
}

static bool read_mapping(struct log_reader *reader, struct cursor fields)
{
    struct log_mapping mapping = {0};
    if (!scan_field(&fields, &mapping.start) || !scan_field(&fields, &mapping.size) ||
        !scan_literal(&fields, "load:") || !scan_field(&fields, &mapping.module_number))
        return false;
    struct bytes flags = scan_until(&fields, ":");
    memcpy(mapping.flags, flags.data, min_u64(flags.size, sizeof mapping.flags - 1));
    if (!scan_char(&fields, ':') || !scan_field(&fields, &mapping.address))
        return false;
    if (reader->mappings.count < LOG_MOST_MAPPINGS)
        reader->failed |= !vector_push(&reader->mappings, mapping);
    return true;
}

static void find_module(const struct log_reader *reader, struct log_frame *frame)
{
    const struct log_mapping *found = NULL;
    vector_each(mapping, &reader->mappings)
        if (frame->address - (frame->role != ROLE_EXACT) - mapping->start < mapping->size)
            found = mapping;
    vector_each(module, &reader->modules) {
        if (found && module->number == found->module_number) {
            frame->addressing = ADDRESSING_ELF;
            frame->offset = frame->address - found->start + found->address;
            frame->module = (struct bytes){(const uint8_t *)module->name, strlen(module->name)};
            frame->id = module->id;
        }
    }
}

static bool read_address(struct log_reader *reader, struct cursor fields, struct log_frame *frame)
{
    if (scan_literal(&fields, "bt:") && scan_field(&fields, &frame->number))
        frame->form = &backtrace;
    else if (scan_literal(&fields, "pc:"))
        frame->form = &code;
    else if (scan_literal(&fields, "data:"))
        frame->form = &data;
    if (!frame->form || !scan_field(&fields, &frame->address))
        return false;
    /* A plain frame is meant to be a return address, but the sanitizers' are not. */
    if (scan_literal(&fields, "ra"))
        frame->role = ROLE_RETURN;
    else if (frame->form != &backtrace || scan_literal(&fields, "pc"))
        frame->role = ROLE_EXACT;
    else
        frame->role = reader->takes_only_markup ? ROLE_RETURN : ROLE_EITHER;
    frame->has_address = true;
    find_module(reader, frame);
    frame->is_complete = !frame->id.size && frame->form != &backtrace;
    return add_frame(reader, frame);
}

static bool read_element(struct log_reader *reader, struct cursor fields, struct log_frame *frame)
{
    /* The frames so far borrow the names of the modules. */
    bool takes_context = !reader->frames.count;
    if (takes_context && bytes_are(scan_rest(&fields), "reset")) {
        forget_modules(reader);
        return add_remark(reader, REMARK_CONTEXT);
    }
    if (takes_context && scan_literal(&fields, "module:"))
        return read_module(reader, fields) && add_remark(reader, REMARK_CONTEXT);
    if (takes_context && scan_literal(&fields, "mmap:"))
        return read_mapping(reader, fields) && add_remark(reader, REMARK_CONTEXT);
    if (!scan_literal(&fields, "symbol:"))
        return read_address(reader, fields, frame);
    frame->form = &symbol;
    frame->symbol = scan_rest(&fields);
    return add_frame(reader, frame);
}

bool read_markup(struct log_reader *reader, struct cursor line)
{
    bool has_element = false;
    const uint8_t *first = NULL;
    while (scan_past(&line, "{{{")) {
        while (scan_char(&line, '{'))
            continue;
        struct cursor fields = line;
        if (!scan_past(&line, "}}}"))
            break;
        fields.end = line.at - strlen("}}}");
        struct log_frame frame = {.replaced = between(fields.at - strlen("{{{"), line.at)};
        frame.start = first = first ? first : frame.replaced.data;
        has_element |= read_element(reader, fields, &frame);
    }
    return has_element;
}
