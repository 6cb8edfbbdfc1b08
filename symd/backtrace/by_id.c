#include "symd/backtrace/by_id.h"

enum {
    MOST_MISSING = 1024,
    PADDED_ID_SIZE = 20,
    MOST_SYMBOL_PADDING = 4096,
};

static void note_sighting(struct window *window, const struct held_frame *frame)
{
    uint64_t slide = frame->log.has_address ? frame->log.address - frame->address : 0;
    for (size_t i = window->sightings.count; i-- > 0;) {
        struct sighting *sighting = &window->sightings.items[i];
        if (sighting->trace != frame->trace)
            break;
        if (sighting->match.build == frame->build) {
            sighting->match.fit.frames++;
            return;
        }
    }
    window->failed |= !vector_push(&window->sightings,
                                   {frame->trace, {frame->build, slide, {.frames = 1}}, false});
}

/* bpftrace pads a short id with zeros. lld's fast one has 8 bytes, and an MD5 sum 16. */
static struct build_id without_padding(struct build_id id)
{
    static const uint8_t zeros[PADDED_ID_SIZE];
    for (uint8_t size = 8; id.size == PADDED_ID_SIZE && size <= 16; size += 8)
        if (memcmp(id.bytes + size, zeros, PADDED_ID_SIZE - size) == 0)
            id.size = size;
    return id;
}

/* NULL, with SYMD_ERROR_NOT_FOUND, if it is nowhere. */
static struct build *build_of(struct placer *placer, const struct log_frame *frame,
                              struct symd_error *error)
{
    struct builds *builds = placer->options->builds;
    struct build_id id = without_padding(frame->id);
    error->status = SYMD_ERROR_NOT_FOUND;
    vector_each(missing, &placer->missing)
        if (build_id_equal(missing, &id))
            return NULL;
    if (placer->missing.count == MOST_MISSING)
        return NULL;
    if (placer->options->trusts_paths && frame->module.size && !frame->symbol_size)
        builds_find_path(builds, window_string(placer->window, frame->module));
    struct build *build = builds_find_id(builds, &id, BUILD_MENTIONED, error);
    placer->window->failed |= !build && !vector_push(&placer->missing, id);
    if (build && frame->module.size && placer->options->trusts_paths)
        build_suggest_name(build, window_string(placer->window, frame->module));
    return build;
}

static bool ends_the_work(struct placer *placer, const struct symd_error *cause)
{
    bool is_fatal = cause->status == SYMD_ERROR_MEMORY || cause->status == SYMD_ERROR_UNAVAILABLE;
    if (is_fatal && placer->error)
        *placer->error = *cause;
    return is_fatal;
}

static void report_missing(struct window *window, struct trace *trace,
                           const struct log_frame *frame)
{
    if (!trace->problem)
        trace->problem = window_format(
            window, "%.200s%sno file with build-id %s was found; add it with 'symd cache add'",
            window_string(window, frame->module), frame->module.size ? ": " : "",
            build_id_format(&frame->id).hex);
}

bool place_by_id(struct placer *placer, struct trace *trace)
{
    struct window *window = placer->window;
    trace_each_frame(frame, window, trace)
    {
        const struct log_frame *log = &frame->log;
        if (log->is_complete || !log->id.size || log->symbol_size)
            continue;
        struct symd_error cause;
        struct build *build = build_of(placer, log, &cause);
        if (!build && ends_the_work(placer, &cause))
            return false;
        if (!build) {
            report_missing(window, trace, log);
            continue;
        }
        build_open(build);
        frame->address = log->offset + (log->addressing == ADDRESSING_FROM_BASE ? build->start : 0);
        if (log->addressing == ADDRESSING_FILE_OFFSET &&
            !build_address_of_offset(build, log->offset, &frame->address)) {
            trace->problem = window_format(
                window, "offsets in %s need its executable file; add that with 'symd cache add'",
                build_label(build).text);
            continue;
        }
        frame->build = build;
        if (log->role == ROLE_EITHER && build->file)
            frame->is_return &= code_follows_call(&build->code, frame->address);
        note_sighting(window, frame);
    }
    return true;
}

enum symbol_fit {
    SYMBOL_FITS,
    SYMBOL_UNKNOWN,
    SYMBOL_DIFFERS,
};

static enum symbol_fit find_symbol(struct window *window, struct build *build,
                                   const struct log_frame *frame, uint64_t *address)
{
    const char *name = window_string(window, frame->symbol);
    uint64_t size = frame->symbol_size; /* picks among static functions of one name */
    if (!build_module(build) || !symd_module_find_symbol(build->module, name, address, &size, NULL))
        return SYMBOL_UNKNOWN;
    if (size == frame->symbol_size || size == 0)
        return SYMBOL_FITS;
    /* The kernel counts the padding, up to the next symbol or the end of a module's section. */
    if (size > frame->symbol_size || frame->symbol_size - size > MOST_SYMBOL_PADDING)
        return SYMBOL_DIFFERS;
    uint64_t end = *address + frame->symbol_size;
    const struct symd_result *next = build_lookup(build, end, SYMD_LOOKUP_SYMBOLS, SYMD_NAMES_RAW);
    if (next && next->symbol && next->symbol_address == end)
        return SYMBOL_FITS;
    next = build_lookup(build, *address + size, 0, SYMD_NAMES_RAW);
    return frame->module.size && next && !next->frame_count ? SYMBOL_FITS : SYMBOL_DIFFERS;
}

static bool is_sibling(const struct held_frame *frame, const struct log_frame *first)
{
    return !frame->log.is_complete && frame->log.symbol_size &&
           bytes_equal(frame->log.module, first->module);
}

/* Most of a module's symbols must be there, and none with another size. */
static bool has_the_symbols(struct window *window, const struct trace *trace, struct build *build,
                            const struct log_frame *first)
{
    unsigned counts[SYMBOL_DIFFERS + 1] = {0};
    trace_each_frame(frame, window, trace) if (is_sibling(frame, first))
        counts[find_symbol(window, build, &frame->log, &(uint64_t){0})]++;
    return !counts[SYMBOL_DIFFERS] && counts[SYMBOL_FITS] > counts[SYMBOL_UNKNOWN];
}

/* The kernel writes each '-' of a module's file name as '_'. */
static bool may_be_kernel_module(const struct build *build, struct bytes module)
{
    const char *name = path_base_name(build->name);
    if (!module.size)
        return starts_with(name, "vmlinux") ||
               (build->origin == BUILD_CHOSEN && !strstr(name, ".ko"));
    bool is_same = strcspn(name, ".") == module.size;
    for (size_t i = 0; is_same && i < module.size; i++)
        is_same = (name[i] == '-' ? '_' : name[i]) == module.data[i];
    return is_same;
}

static struct build *kernel_build_of(struct placer *placer, struct trace *trace,
                                     const struct log_frame *first)
{
    struct window *window = placer->window;
    const struct builds *builds = placer->options->builds;
    const char *module = first->module.size ? window_string(window, first->module) : "the kernel";
    struct build *found = NULL;
    vector_each(build, &builds->all) {
        if ((builds->chosen_count && (*build)->origin != BUILD_CHOSEN) ||
            !may_be_kernel_module(*build, first->module) ||
            !has_the_symbols(window, trace, *build, first))
            continue;
        if (found) {
            trace->problem =
                window_format(window, "%s and %s both have these symbols; name one with -e",
                              build_label(found).text, build_label(*build).text);
            return NULL;
        }
        found = *build;
    }
    if (!found && (!trace->problem || !first->module.size))
        trace->problem = window_format(
            window, "no build of %.100s with symbols of these names and sizes; name its %s with -e",
            module, first->module.size ? ".ko file" : "vmlinux");
    return found;
}

static void place_siblings(struct window *window, const struct trace *trace, struct build *build,
                           const struct log_frame *first)
{
    build_open(build);
    trace_each_frame(frame, window, trace)
    {
        if (!is_sibling(frame, first) ||
            find_symbol(window, build, &frame->log, &frame->address) != SYMBOL_FITS ||
            frame->log.offset > frame->log.symbol_size)
            continue;
        frame->build = build;
        frame->address += frame->log.offset;
        /* AArch64 lists an interrupted frame like any other. */
        if (build->file && build->file->machine == EM_AARCH64)
            frame->is_return &= code_follows_call(&build->code, frame->address);
        note_sighting(window, frame);
    }
}

bool place_by_symbol(struct placer *placer, struct trace *trace)
{
    enum {
        MOST_MODULES = 64
    };
    struct window *window = placer->window;
    const struct log_frame *done[MOST_MODULES];
    size_t done_count = 0;
    trace_each_frame(frame, window, trace)
    {
        bool is_new = is_sibling(frame, &frame->log) && done_count < MOST_MODULES;
        for (size_t i = 0; i < done_count; i++)
            is_new &= !is_sibling(frame, done[i]);
        if (!is_new)
            continue;
        const struct log_frame *first = done[done_count++] = &frame->log;
        struct builds *builds = placer->options->builds;
        if (!builds->chosen_count && !builds_list_cache(builds, placer->error))
            return false;
        struct symd_error cause = {0};
        struct build *build = first->id.size ? build_of(placer, first, &cause)
                                             : kernel_build_of(placer, trace, first);
        if (build)
            place_siblings(window, trace, build, first);
        else if (ends_the_work(placer, &cause))
            return false;
        else if (first->id.size)
            report_missing(window, trace, first);
    }
    return true;
}
