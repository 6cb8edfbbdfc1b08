#include "symd/catalog/stacks.h"

#include "symd/view/frames.h"

/* The place of a key's id. Never NULL, so that a failure need only be noticed at the end. */
static uint32_t *slot_of(struct symd_stacks *stacks, struct id_map *map, uint32_t key,
                         uint32_t *spare)
{
    uint32_t *id = id_map_slot(map, key + 1ULL);
    stacks->failed |= !id;
    *spare = NO_ID;
    return id ?: spare;
}

const char *stacks_string(struct symd_stacks *stacks, uint32_t string)
{
    uint32_t spare, *place = slot_of(stacks, &stacks->string_places, string, &spare);
    if (!string || stacks->failed)
        return NULL;
    if (*place != NO_ID)
        return stacks->strings.items[*place];
    const char *copy =
        arena_join(&stacks->arena, (const char *[]){profile_string(stacks->profile, string), NULL});
    *place = (uint32_t)stacks->strings.count;
    stacks->failed |= !copy || !vector_push(&stacks->strings, copy);
    return copy;
}

uint32_t stacks_add(struct symd_stacks *stacks, uint32_t stack)
{
    uint32_t spare, *id = slot_of(stacks, &stacks->stack_ids, stack, &spare);
    if (*id == NO_ID) {
        *id = (uint32_t)stacks->stored_stacks.count;
        stacks->failed |= !vector_push(&stacks->stored_stacks, stack);
    }
    return *id;
}

static uint32_t image_id(uint32_t module)
{
    return module == PROFILE_UNKNOWN ? SYMD_NONE : module - 1;
}

static uint32_t file_id(struct symd_stacks *stacks, uint32_t file)
{
    uint32_t spare, *id = slot_of(stacks, &stacks->file_ids, file, &spare);
    if (*id == NO_ID && file) {
        *id = (uint32_t)stacks->files.count;
        stacks->failed |= !vector_push(&stacks->files, stacks_string(stacks, file));
    }
    return file ? *id : SYMD_NONE;
}

static uint32_t function_id(struct symd_stacks *stacks, const struct profile_frame *frame)
{
    const uint32_t key[] = {frame->name, frame->linkage_name, frame->module,
                            frame->declaration_line};
    uint32_t offset = intern(&stacks->function_keys, key, sizeof key);
    uint32_t id = offset / (uint32_t)sizeof key;
    stacks->failed |= offset == NO_ID;
    if (id == stacks->functions.count)
        stacks->failed |= !vector_push(&stacks->functions,
                                       {.name = stacks_string(stacks, frame->name) ?: "",
                                        .linkage_name = stacks_string(stacks, frame->linkage_name),
                                        .image = image_id(frame->module),
                                        .declaration_line = frame->declaration_line,
                                        .is_resolved = !(frame->flags & FRAME_UNRESOLVED),
                                        .is_label = frame->flags & FRAME_LABEL});
    return id;
}

/* The frames of a scene have been judged already, and perhaps by the user. */
static enum symd_origin origin_of(const struct profile_frame *frame,
                                  const struct frame_crate *crate)
{
    if (frame->module == PROFILE_UNKNOWN) /* a label, or a frame that a view made up */
        return SYMD_ORIGIN_UNKNOWN;
    bool is_judged = frame->flags & (FRAME_OWN | FRAME_LIBRARY);
    if (is_judged ? frame->flags & FRAME_OWN : crate->is_own)
        return SYMD_ORIGIN_OWN;
    if (frame->flags & FRAME_KERNEL)
        return SYMD_ORIGIN_KERNEL;
    if ((frame->flags & FRAME_STANDARD) || crate->is_standard)
        return SYMD_ORIGIN_STANDARD;
    if (frame->flags & FRAME_UNRESOLVED)
        return SYMD_ORIGIN_UNKNOWN;
    return is_judged || crate->is_library ? SYMD_ORIGIN_DEPENDENCY : SYMD_ORIGIN_UNKNOWN;
}

static void update_frames(struct symd_stacks *stacks)
{
    const struct profile *profile = stacks->profile;
    if (stacks->frames.count < profile->frames.count && !stacks->failed)
        stacks->failed = !crates_find(&stacks->crates, profile);
    while (stacks->frames.count < profile->frames.count && !stacks->failed) {
        const struct profile_frame *frame = profile_frame(profile, (uint32_t)stacks->frames.count);
        struct symd_source_frame shown = {
            .function = function_id(stacks, frame),
            .file = file_id(stacks, frame->file),
            .line = frame->line,
            .column = frame->column,
            .origin = origin_of(frame, &stacks->crates.frames.items[stacks->frames.count]),
            .inlined = frame->flags & FRAME_INLINED,
            .inferred = frame->flags & FRAME_INFERRED,
        };
        stacks->failed |= !vector_push(&stacks->frames, shown);
    }
}

static uint32_t add_mapping(struct symd_stacks *stacks, const struct profile_mapping *mapping)
{
    stacks->failed |=
        !vector_push(&stacks->mappings, {.path = stacks_string(stacks, mapping->path),
                                         .build_id = stacks_string(stacks, mapping->build_id),
                                         .start = mapping->start,
                                         .end = mapping->end,
                                         .offset = mapping->offset,
                                         .time = mapping->time,
                                         .pid = mapping->pid,
                                         .image = image_id(mapping->module)});
    return (uint32_t)stacks->mappings.count - 1;
}

/* A new module may be that of old mappings. */
static void update_mappings(struct symd_stacks *stacks)
{
    const struct profile *profile = stacks->profile;
    if (stacks->images.count + 1 == profile->modules.count &&
        stacks->mapping_ids.count == profile->mappings.count)
        return;
    for (size_t id = stacks->images.count + 1; id < profile->modules.count; id++) {
        const struct profile_module *module = &profile->modules.items[id];
        stacks->failed |= !vector_push(&stacks->images, {stacks_string(stacks, module->path),
                                                         stacks_string(stacks, module->build_id),
                                                         module->is_kernel});
    }
    for (size_t i = 0; i < profile->mappings.count && !stacks->failed; i++) {
        const struct profile_mapping *mapping = &profile->mappings.items[i];
        if (i == stacks->mapping_ids.count)
            stacks->failed |= !vector_push(&stacks->mapping_ids, add_mapping(stacks, mapping));
        else
            stacks->mappings.items[stacks->mapping_ids.items[i]].image = image_id(mapping->module);
    }
    stacks->failed |= !placing_build(&stacks->placing, profile);
}

/* Code that no recorded mapping covers gets one from its module's offset 0. */
static uint32_t mapping_of(struct symd_stacks *stacks, const struct profile_location *location,
                           struct id_map *made_up)
{
    uint32_t recorded = placing_find(&stacks->placing, location);
    if (recorded != NO_ID)
        return stacks->mapping_ids.items[recorded];
    const struct profile_module *module = &stacks->profile->modules.items[location->module];
    uint32_t spare, *id = slot_of(stacks, made_up, location->module, &spare);
    if (*id == NO_ID)
        *id = add_mapping(stacks, &(struct profile_mapping){.start = module->base,
                                                            .pid = -1,
                                                            .path = module->path,
                                                            .build_id = module->build_id,
                                                            .module = location->module});
    if (stacks->failed)
        return SYMD_NONE;
    uint64_t *end = &stacks->mappings.items[*id].end;
    *end = max_u64(*end, add_saturating(module->base + location->offset, 1));
    return *id;
}

static void update_locations(struct symd_stacks *stacks)
{
    const struct profile *profile = stacks->profile;
    CLEANUP(id_map_free) struct id_map made_up = {0};
    size_t first_stale = stacks->seen_chains == profile->chains.items ? stacks->locations.count : 0;
    while (stacks->locations.count < profile->locations.count && !stacks->failed) {
        const struct profile_location *location =
            &profile->locations.items[stacks->locations.count];
        uint32_t leaf = profile->chains.items[location->first_frame];
        bool is_named = !(profile_frame(profile, leaf)->flags & FRAME_UNRESOLVED);
        struct symd_location shown = {
            .frame_count = location->frame_count,
            .image = image_id(location->module),
            .mapping = location->module ? mapping_of(stacks, location, &made_up) : SYMD_NONE,
            .offset = location->offset,
            .address_in_file = location->address_in_file,
            .is_return_address = location->is_return_address,
            .has_symbol = location->has_symbol,
            .symbol_offset = location->symbol_offset,
            .symbol_size = location->symbol_size,
            .cause = is_named ? NULL : profile->modules.items[location->module].cause,
        };
        const struct symd_mapping *mapping = ITEM_OR_NULL(stacks->mappings, shown.mapping);
        shown.address = mapping ? mapping->start + location->offset - mapping->offset : 0;
        stacks->failed |= !vector_push(&stacks->locations, shown);
    }
    for (size_t id = first_stale; id < stacks->locations.count; id++)
        stacks->locations.items[id].frames = profile_chain(profile, (uint32_t)id).ids;
    stacks->seen_chains = profile->chains.items;
}

static void update_stacks(struct symd_stacks *stacks)
{
    if (stacks->seen_stacks != stacks->profile->stacks.bytes.items)
        stacks->stacks.count = 0;
    stacks->seen_stacks = stacks->profile->stacks.bytes.items;
    while (stacks->stacks.count < stacks->stored_stacks.count && !stacks->failed) {
        struct id_list list =
            profile_stack(stacks->profile, stacks->stored_stacks.items[stacks->stacks.count]);
        stacks->failed |= !vector_push(&stacks->stacks, {list.ids, list.count});
    }
}

bool stacks_update(struct symd_stacks *stacks)
{
    update_mappings(stacks);
    update_frames(stacks);
    update_locations(stacks);
    update_stacks(stacks);
    /* After a failure the tables may not agree, so they show nothing. */
    if (stacks->failed)
        stacks->stacks.count = stacks->locations.count = stacks->frames.count = 0;
    stacks->counts = (struct symd_stacks_counts){
        (uint32_t)stacks->stacks.count, (uint32_t)stacks->locations.count,
        (uint32_t)stacks->frames.count, (uint32_t)stacks->functions.count,
        (uint32_t)stacks->files.count,  (uint32_t)stacks->mappings.count,
        (uint32_t)stacks->images.count};
    return !stacks->failed;
}

void stacks_free(struct symd_stacks *stacks)
{
    vector_free(&stacks->stacks);
    vector_free(&stacks->locations);
    vector_free(&stacks->frames);
    vector_free(&stacks->functions);
    vector_free(&stacks->files);
    vector_free(&stacks->mappings);
    vector_free(&stacks->images);
    id_map_free(&stacks->stack_ids);
    vector_free(&stacks->stored_stacks);
    interner_free(&stacks->function_keys);
    id_map_free(&stacks->file_ids);
    crates_free(&stacks->crates);
    placing_free(&stacks->placing);
    vector_free(&stacks->mapping_ids);
    arena_free(&stacks->arena);
    id_map_free(&stacks->string_places);
    vector_free(&stacks->strings);
}

const struct symd_stacks_counts *symd_stacks_counts(const struct symd_stacks *stacks)
{
    return &stacks->counts;
}

const struct symd_stack *symd_stacks_stack(const struct symd_stacks *stacks, uint32_t id)
{
    return ITEM_OR_NULL(stacks->stacks, id);
}

const struct symd_location *symd_stacks_location(const struct symd_stacks *stacks, uint32_t id)
{
    return ITEM_OR_NULL(stacks->locations, id);
}

const struct symd_source_frame *symd_stacks_frame(const struct symd_stacks *stacks, uint32_t id)
{
    return ITEM_OR_NULL(stacks->frames, id);
}

const struct symd_source_function *symd_stacks_function(const struct symd_stacks *stacks,
                                                        uint32_t id)
{
    return ITEM_OR_NULL(stacks->functions, id);
}

const char *symd_stacks_file(const struct symd_stacks *stacks, uint32_t id)
{
    return id < stacks->files.count ? stacks->files.items[id] : NULL;
}

const struct symd_mapping *symd_stacks_mapping(const struct symd_stacks *stacks, uint32_t id)
{
    return ITEM_OR_NULL(stacks->mappings, id);
}

const struct symd_image *symd_stacks_image(const struct symd_stacks *stacks, uint32_t id)
{
    return ITEM_OR_NULL(stacks->images, id);
}
