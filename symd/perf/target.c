#include "symd/perf/target.h"

#include "symd/base/file.h"
#include "symd/perf/evidence.h"
#include "symd/perf/observer.h"
#include "symd/source/origin.h"

static struct symd_module *open_path(struct target *target, const char *root, const char *path,
                                     enum symd_status *status)
{
    struct symd_error error = {.status = SYMD_ERROR_MEMORY};
    AUTO_FREE char *whole = string_format("%s%s", root, path);
    struct symd_module *file =
        whole ? symd_module_open(target->session->options.symbolizer, whole, &error) : NULL;
    *status = file ? SYMD_OK : error.status;
    target->session->profile.failed |= *status == SYMD_ERROR_MEMORY;
    return file;
}

static struct symd_module *open_if_same(struct target *target, const char *root, const char *path)
{
    enum symd_status status;
    struct symd_module *file = open_path(target, root, path, &status);
    if (!file) {
        if (status != SYMD_ERROR_NOT_FOUND)
            target->module->cause = CAUSE_UNREADABLE;
        return NULL;
    }
    const char *hex = symd_module_info(file)->build_id;
    struct build_id id = build_id_parse(hex ? hex : "");
    if (is_recorded_build_id(&target->module->image.build_id, &id))
        return file;
    target->module->cause = CAUSE_OTHER_BUILD;
    symd_module_close(file);
    return NULL;
}

struct symd_module *target_open_build(struct target *target, const char *const *paths)
{
    const struct session_options *options = &target->session->options;
    struct symd_module *file = NULL;
    target->module->cause = CAUSE_NOT_FOUND;
    /* By path first, since only a path leads to the split DWARF and debug links beside a file. */
    for (; *paths && !file; paths++) {
        if (options->sysroot)
            file = open_if_same(target, options->sysroot, *paths);
        if (!file)
            file = open_if_same(target, "", *paths);
    }
    struct symd_error error;
    struct build_id_text id = build_id_format(&target->module->image.build_id);
    if (!file && !(file = symd_module_open_build_id(options->symbolizer, id.hex, &error)))
        target->session->profile.failed |= error.status == SYMD_ERROR_MEMORY;
    return file;
}

struct symd_module *target_open_trusted(struct target *target, const char *path)
{
    const struct session_options *options = &target->session->options;
    const char *root = options->trust_paths && options->sysroot ? options->sysroot : "";
    enum symd_status status;
    struct symd_module *file = open_path(target, root, path, &status);
    if (!file)
        target->module->cause =
            status == SYMD_ERROR_NOT_FOUND ? CAUSE_NO_ID_MISSING : CAUSE_UNREADABLE;
    return file;
}

bool target_load_list(struct target *target, struct text *text, const char *path)
{
    struct symd_error error;
    if (symbol_text_load(text, path, &error))
        return true;
    target->session->profile.failed |= error.status == SYMD_ERROR_MEMORY;
    if (error.status == SYMD_ERROR_LIMIT)
        session_warn(target->session, "%s", error.message);
    return false;
}

static struct profile_location *location_of(const struct target *target, uint32_t id)
{
    return &target->session->profile.locations.items[id];
}

/* A return address may be past the end of its function; the byte before it is in the call. */
static uint64_t offset_to_look_up(const struct profile_location *location)
{
    return location->offset - location->is_return_address;
}

static void forget_named(struct target *target)
{
    size_t kept = 0;
    vector_each(id, &target->unnamed)
        if (!location_of(target, *id)->frame_count)
            target->unnamed.items[kept++] = *id;
    target->unnamed.count = kept;
    if (!kept)
        target->module->cause = CAUSE_NONE;
}

/* The library repeats a string by repeating its address, which is quicker to hash. */
static uint32_t add_string(struct profile *profile, struct id_map *known, const char *string)
{
    uint32_t *id = string ? id_map_slot(known, (uintptr_t)string) : NULL;
    if (!id)
        return profile_add_string(profile, string);
    if (*id == NO_ID)
        *id = profile_add_string(profile, string);
    return *id;
}

static void add_frames(struct target *target, uint32_t id, const struct symd_result *result,
                       struct id_map *strings)
{
    struct profile *profile = &target->session->profile;
    struct profile_location *location = location_of(target, id);
    if (result->symbol)
        location->symbol_offset =
            (uint32_t)(result->address - result->symbol_address) + location->is_return_address;
    for (uint32_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *found = symd_result_frame(result, depth);
        bool is_named = found->function && *found->function;
        struct profile_frame frame = {
            .line = found->line,
            .declaration_line = found->declaration_line,
            .flags = (found->inlined ? FRAME_INLINED : 0) | (is_named ? 0 : FRAME_UNRESOLVED),
        };
        frame.name = is_named ? add_string(profile, strings, found->function)
                              : profile_add_offset_name(profile, id);
        frame.linkage_name = add_string(profile, strings, found->linkage_name);
        frame.file = add_string(profile, strings, found->file);
        profile_add_frame(profile, id, frame);
    }
}

/* C libraries give one function several names on purpose, as in malloc and __libc_malloc. */
static bool is_reserved_name(const char *name)
{
    return name[0] == '_' && name[1] != 'R' && name[1] != 'Z' && !strstr(name, "::");
}

static void note_fold(struct profile *profile, struct profile_location *location,
                      const struct symd_result *result, struct id_map *known)
{
    const char *name = symd_result_frame(result, result->frame_count - 1)->function;
    if (!name || is_reserved_name(name) || profile->modules.items[location->module].is_kernel ||
        origin_is_standard(profile_module_path(profile, location->module), "", ""))
        return;
    uint32_t *id = id_map_slot(known, result->symbol_address | UINT64_C(1) << 63);
    if (id && *id == NO_ID) {
        AUTO_TEXT struct text names = {0};
        unsigned count = 0;
        for (uint32_t i = 0; i <= result->alias_count; i++) {
            const char *next = i ? symd_result_alias(result, i - 1) : name;
            if (is_reserved_name(next) || (i && strcmp(next, name) == 0))
                continue;
            text_printable(&names, next);
            text_char(&names, '\n');
            count++;
        }
        *id = count > 1 ? profile_add_string(profile, text_terminated(&names)) : 0;
        profile->failed |= names.failed;
    }
    profile->failed |= !id;
    location->identical_code = id ? *id : 0;
}

static enum cause cause_of(enum symd_reason reason)
{
    switch (reason) {
    case SYMD_REASON_STRIPPED:
        return CAUSE_STRIPPED;
    case SYMD_REASON_NO_EXECUTABLE:
        return CAUSE_NO_EXECUTABLE;
    case SYMD_REASON_DAMAGED:
        return CAUSE_UNREADABLE;
    default:
        return CAUSE_NO_SYMBOL;
    }
}

void target_name_from_file(struct target *target, struct symd_module *file,
                           struct placement placement)
{
    struct session *session = target->session;
    struct profile *profile = &session->profile;
    bool needs_symbols = session->options.wants_timeline || session->options.wants_identical_code;
    const struct perf_observer *observer = session->options.observer;
    if (observer && observer->file)
        observer->file(observer->context, target, file, placement);
    struct symd_lookup_options options = {
        .size = sizeof options,
        .flags = (placement.is_file_offset ? SYMD_LOOKUP_FILE_OFFSETS : 0) |
                 (needs_symbols ? SYMD_LOOKUP_SYMBOLS : 0),
        .names = session->options.names,
    };
    size_t count = target->unnamed.count;
    AUTO_RESULTS struct symd_results *results = symd_results_new();
    AUTO_FREE uint64_t *addresses = allocate_zeroed(count, sizeof *addresses);
    for (size_t i = 0; addresses && i < count; i++)
        addresses[i] =
            offset_to_look_up(location_of(target, target->unnamed.items[i])) + placement.bias;
    struct symd_error error = {.status = SYMD_ERROR_MEMORY};
    if (!results || !addresses || !symd_lookup(file, addresses, count, &options, results, &error)) {
        profile->failed |= error.status == SYMD_ERROR_MEMORY;
        target->module->cause = CAUSE_UNREADABLE;
        return;
    }

    CLEANUP(id_map_free) struct id_map strings = {0};
    CLEANUP(id_map_free) struct id_map folds = {0};
    enum cause cause = CAUSE_NO_SYMBOL;
    bool has_nameless_frames = false;
    for (size_t i = 0; i < count; i++) {
        const struct symd_result *result = symd_results_get(results, i);
        if (placement.limit && addresses[i] - placement.bias >= placement.limit)
            continue;
        add_frames(target, target->unnamed.items[i], result, &strings);
        if (result->alias_count && result->frame_count)
            note_fold(profile, location_of(target, target->unnamed.items[i]), result, &folds);
        has_nameless_frames |= result->frame_count && !symd_result_frame(result, 0)->function;
        if (!result->frame_count && cause == CAUSE_NO_SYMBOL)
            cause = cause_of(result->reason);
    }
    forget_named(target);
    if (target->unnamed.count || has_nameless_frames)
        target->module->cause = cause;
    struct profile_module *shown = &profile->modules.items[target->module - session->modules.items];
    shown->build_id = profile_add_string(profile, symd_module_info(file)->build_id);
}

static void add_symbol(struct target *target, uint32_t id, const char *symbol, uint64_t offset)
{
    struct profile *profile = &target->session->profile;
    enum symd_names style = target->session->options.names;
    unsigned flags = style == SYMD_NAMES_SHORT ? SYMD_DEMANGLE_SHORT : 0;
    char name[4096];
    bool is_raw = style == SYMD_NAMES_RAW || symd_demangle(symbol, strlen(symbol), flags, name,
                                                           sizeof name, NULL) >= sizeof name;
    struct profile_frame frame = {.linkage_name = profile_add_string(profile, symbol)};
    frame.name = is_raw ? frame.linkage_name : profile_add_string(profile, name);
    location_of(target, id)->symbol_offset = (uint32_t)offset;
    profile_add_frame(profile, id, frame);
}

void target_name_from_list(struct target *target, const struct symbol_list *list, uint64_t bias,
                           const char *kernel_module)
{
    const struct perf_observer *observer = target->session->options.observer;
    if (observer && observer->list)
        observer->list(observer->context, target, list, bias, kernel_module);
    vector_each(id, &target->unnamed) {
        const struct profile_location *location = location_of(target, *id);
        const struct listed_symbol *symbol =
            symbol_list_at(list, offset_to_look_up(location) + bias);
        if (symbol && strcmp(symbol->module, kernel_module) == 0)
            add_symbol(target, *id, symbol->name, location->offset + bias - symbol->address);
    }
    target->module->cause = CAUSE_NO_SYMBOL;
    forget_named(target);
}

void target_name_all(struct target *target, const char *name)
{
    vector_each(id, &target->unnamed)
        add_symbol(target, *id, name, location_of(target, *id)->offset);
    forget_named(target);
}
