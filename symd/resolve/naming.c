#include "symd/resolve/naming.h"

#include "symd/base/file.h"
#include "symd/base/prefetch.h"
#include "symd/core/cleanup.h"
#include "symd/core/lookup.h"
#include "symd/core/provenance.h"
#include "symd/source/origin.h"

static struct profile_location *location_of(const struct naming *naming, uint32_t id)
{
    return &naming->resolver->profile->locations.items[id];
}

uint64_t offset_to_name(const struct naming *naming, uint32_t id)
{
    return location_of(naming, id)->offset - location_of(naming, id)->is_return_address;
}

void forget_named(struct naming *naming)
{
    size_t kept = 0;
    vector_each(id, &naming->unnamed)
        if (!location_of(naming, *id)->frame_count)
            naming->unnamed.items[kept++] = *id;
    naming->unnamed.count = kept;
    if (!kept)
        naming->image->cause = CAUSE_NONE;
}

enum {
    RECENT_ROUTINE_BITS = 11
};

/* What a file's answers have become in the profile. */
struct translations {
    struct id_map groups; /* of functions with identical code, by their address */
    /*
     * Addresses come in order, and neighbours share all but their innermost frames. The library
     * repeats a string by repeating its address, so those need not be read.
     */
    struct recent_routine {
        const char *function;
        const char *linkage_name;
        const char *file;
        uint32_t frame; /* the last of it */
    } * recent;         /* too large for the stack of a caller's thread */
};

static bool is_same_routine(const struct recent_routine *recent, const struct symd_frame *found)
{
    return recent->function == found->function && recent->linkage_name == found->linkage_name &&
           recent->file == found->file;
}

static void put_place(struct profile_frame *frame, const struct naming *naming,
                      const struct symd_frame *found)
{
    frame->line = found->line;
    frame->column = naming->resolver->options.wants_columns ? found->column : 0;
    frame->declaration_line = found->declaration_line;
    frame->flags = (frame->flags & ~(uint32_t)FRAME_INLINED) | (found->inlined ? FRAME_INLINED : 0);
}

static void add_frame(struct naming *naming, uint32_t id, const struct symd_frame *found,
                      struct translations *known)
{
    struct profile *profile = naming->resolver->profile;
    bool is_named = found->function && *found->function;
    bool is_alike_anywhere = is_named && !location_of(naming, id)->is_inferred;
    struct recent_routine *recent = &known->recent[hash_to_bits(
        (uintptr_t)found->function + (uintptr_t)found->file, RECENT_ROUTINE_BITS)];
    if (is_alike_anywhere && is_same_routine(recent, found)) {
        struct profile_frame frame = *profile_frame(profile, recent->frame);
        put_place(&frame, naming, found);
        if (memcmp(&frame, profile_frame(profile, recent->frame), sizeof frame) != 0)
            recent->frame = profile_store_frame(profile, frame);
        profile_extend_chain(profile, id, recent->frame);
        return;
    }
    struct profile_frame frame = {.flags = is_named ? 0 : FRAME_UNRESOLVED};
    frame.name = is_named ? profile_add_string(profile, found->function)
                          : profile_add_offset_name(profile, id);
    frame.linkage_name = profile_add_string(profile, found->linkage_name);
    frame.file = profile_add_string(profile, found->file);
    put_place(&frame, naming, found);
    profile_add_frame(profile, id, frame);
    if (is_alike_anywhere && !profile->failed)
        *recent = (struct recent_routine){found->function, found->linkage_name, found->file,
                                          *vector_last(&profile->chains)};
}

static void note_symbol(struct profile_location *location, uint64_t offset)
{
    location->has_symbol = true;
    location->symbol_offset = (uint32_t)offset;
}

static void add_frames(struct naming *naming, uint32_t id, const struct symd_result *result,
                       struct translations *known)
{
    struct profile_location *location = location_of(naming, id);
    location->address_in_file =
        result->frame_count ? result->address + location->is_return_address : 0;
    if (result->symbol) {
        note_symbol(location,
                    result->address - result->symbol_address + location->is_return_address);
        location->symbol_size = (uint32_t)result->symbol_size;
    }
    for (uint32_t depth = 0; depth < result->frame_count; depth++)
        add_frame(naming, id, symd_result_frame(result, depth), known);
}

/* C libraries give one function several names on purpose, as in malloc and __libc_malloc. */
static bool is_reserved_name(const char *name)
{
    return name[0] == '_' && name[1] != 'R' && name[1] != 'Z' && !strstr(name, "::");
}

static void note_identical_code(struct profile *profile, struct profile_location *location,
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

/* However the search came by the file, an input of its build is not one to call unused. */
static void note_use(named_inputs *list, const struct symd_module_info *info)
{
    struct build_id id = build_id_parse(info->build_id ?: "");
    struct file_stamp stamp = {0};
    vector_each(input, list) {
        if (!id.size && !stamp.inode)
            stamp = file_stamp_of_path(info->name);
        input->is_used |= id.size ? build_id_equal(&id, &input->id)
                                  : input->is_on_disk && file_has_stamp(input->input, &stamp);
    }
}

struct file_naming {
    struct naming *naming;
    uint64_t limit;   /* of its placement */
    enum cause cause; /* of the first address without frames that has a particular one */
    bool has_nameless_frames;
    struct translations known;
};

static void take_result(void *context, size_t index, const struct symd_result *result)
{
    struct file_naming *taker = context;
    struct naming *naming = taker->naming;
    const size_t ahead = 4;
    if (index + ahead < naming->unnamed.count)
        prefetch_span(location_of(naming, naming->unnamed.items[index + ahead]),
                      sizeof(struct profile_location));
    uint32_t id = naming->unnamed.items[index];
    if (taker->limit && offset_to_name(naming, id) >= taker->limit)
        return;
    add_frames(naming, id, result, &taker->known);
    if (result->alias_count && result->frame_count)
        note_identical_code(naming->resolver->profile, location_of(naming, id), result,
                            &taker->known.groups);
    taker->has_nameless_frames |= result->frame_count && !symd_result_frame(result, 0)->function;
    if (!result->frame_count && taker->cause == CAUSE_NO_SYMBOL)
        taker->cause = cause_of(result->reason);
}

static struct symd_lookup_options lookup_options_for(const struct resolver_options *wanted,
                                                     struct placement placement)
{
    bool needs_symbols = wanted->wants_symbol_offsets || wanted->wants_identical_code;
    return (struct symd_lookup_options){
        .size = sizeof(struct symd_lookup_options),
        .flags = (placement.is_file_offset ? SYMD_LOOKUP_FILE_OFFSETS : 0) |
                 (needs_symbols ? SYMD_LOOKUP_SYMBOLS : 0),
        .names = wanted->names,
    };
}

void rehearse_naming(struct resolver *resolver, const struct image *image,
                     struct placement placement)
{
    size_t count =
        image->locations[LOCATION_SAMPLED].count + image->locations[LOCATION_RETURN_ADDRESS].count;
    if (resolver_threads_at_hand(resolver) < 2 || !is_worth_rehearsing(image->file, count))
        return;
    rehearsed_inputs inputs = {0};
    vector_each(location, &resolver->profile->locations)
        if (location->module == image->module)
            resolver->profile->failed |= !vector_push(
                &inputs, location->offset - location->is_return_address + placement.bias);
    rehearsal_start(&resolver->rehearsal, image->file,
                    lookup_options_for(&resolver->options, placement), inputs);
}

void name_from_file(struct naming *naming, struct symd_module *file, struct placement placement)
{
    const struct resolver_options *wanted = &naming->resolver->options;
    struct profile *profile = naming->resolver->profile;
    const struct observer *observer = &wanted->observer;
    note_use(&naming->resolver->named, symd_module_info(file));
    if (observer->file)
        observer->file(observer->context, naming, file, placement);
    struct symd_lookup_options options = lookup_options_for(wanted, placement);
    size_t count = naming->unnamed.count;
    AUTO_RESULTS struct symd_results *results = symd_results_new();
    AUTO_FREE uint64_t *addresses = allocate_zeroed(count, sizeof *addresses);
    for (size_t i = 0; addresses && i < count; i++)
        addresses[i] = offset_to_name(naming, naming->unnamed.items[i]) + placement.bias;
    struct symd_error error = {.status = SYMD_ERROR_MEMORY};
    AUTO_FREE struct recent_routine *recent =
        allocate_zeroed(1 << RECENT_ROUTINE_BITS, sizeof *recent);
    struct file_naming taker = {naming, placement.limit, CAUSE_NO_SYMBOL, .known.recent = recent};
    bool is_read =
        results && addresses && recent &&
        lookup_and_take(file, addresses, count, &options, results,
                        (struct result_taker){take_result, &taker, naming->is_early}, &error);
    id_map_free(&taker.known.groups);
    forget_named(naming);
    if (!is_read) {
        profile->failed |= error.status == SYMD_ERROR_MEMORY;
        naming->image->cause = CAUSE_UNREADABLE;
        return;
    }
    if (naming->unnamed.count || taker.has_nameless_frames)
        naming->image->cause = taker.cause;
    naming->image->is_named_by_file = true;
    naming->image->holdings = module_holdings(file);
    struct profile_module *shown = &profile->modules.items[naming->image->module];
    shown->build_id = profile_add_string(profile, symd_module_info(file)->build_id);
}

void name_location(struct naming *naming, uint32_t id, const char *symbol, uint64_t offset,
                   const char *file, uint32_t line)
{
    struct profile *profile = naming->resolver->profile;
    enum symd_names style = naming->resolver->options.names;
    unsigned flags = style == SYMD_NAMES_SHORT ? SYMD_DEMANGLE_SHORT : 0;
    char name[4096];
    bool is_raw = style == SYMD_NAMES_RAW || symd_demangle(symbol, strlen(symbol), flags, name,
                                                           sizeof name, NULL) >= sizeof name;
    struct profile_frame frame = {.linkage_name = profile_add_string(profile, symbol),
                                  .line = line};
    frame.file = profile_add_string(profile, line ? file : NULL);
    frame.name = is_raw ? frame.linkage_name : profile_add_string(profile, name);
    note_symbol(location_of(naming, id), offset);
    profile_add_frame(profile, id, frame);
}

void name_from_list(struct naming *naming, const struct symbol_list *list, uint64_t bias,
                    const char *kernel_module)
{
    const struct observer *observer = &naming->resolver->options.observer;
    if (observer->list)
        observer->list(observer->context, naming, list, bias, kernel_module);
    struct profile *profile = naming->resolver->profile;
    const struct listed_symbol *last = NULL; /* whose frame ends the profile's chains */
    vector_each(id, &naming->unnamed) {
        struct profile_location *location = location_of(naming, *id);
        const struct listed_symbol *symbol =
            symbol_list_at(list, offset_to_name(naming, *id) + bias);
        if (!symbol || strcmp(symbol->module, kernel_module) != 0)
            continue;
        uint64_t offset = location->offset + bias - symbol->address;
        if (symbol == last && !location->is_inferred) {
            note_symbol(location, offset);
            profile_extend_chain(profile, *id, *vector_last(&profile->chains));
        } else {
            name_location(naming, *id, symbol->name, offset, NULL, 0);
            last = location->is_inferred || profile->failed ? NULL : symbol;
        }
    }
    naming->image->cause = CAUSE_NO_SYMBOL;
    forget_named(naming);
}

void name_from_identity(struct naming *naming)
{
    struct profile *profile = naming->resolver->profile;
    /* A copy, since the profile's strings move as names are added. */
    AUTO_FREE char *name = strdup(profile_string(profile, naming->image->identity.symbol));
    profile->failed |= !name;
    vector_each(id, &naming->unnamed)
        name_location(naming, *id, name ?: "", location_of(naming, *id)->offset, NULL, 0);
    forget_named(naming);
}

uint64_t function_key(const struct profile *profile, uint32_t location)
{
    struct id_list chain = profile_chain(profile, location);
    const struct profile_frame *frame = profile_frame(profile, chain.ids[chain.count - 1]);
    uint32_t name = frame->flags & FRAME_UNRESOLVED ? 0 : frame->linkage_name ?: frame->name;
    return (profile->locations.items[location].module + UINT64_C(1)) << 32 | name;
}
