#include "symd/resolve/link_register.h"

#include "symd/resolve/naming.h"
#include "symd/resolve/tables.h"

#include <dwarf.h>

/* Places in a chain, counted from the interrupted function. */
enum spare {
    SPARE_NONE,
    SPARE_REGISTER,
    SPARE_SLOT,
    SPARE_UNKNOWN
};

struct rules {
    struct elf_file *file;
    Dwarf_CFI *frames;
};

struct dropper {
    struct resolver *resolver;
    struct id_map by_module; /* places in `rules` */
    VECTOR(struct rules) rules;
    id_vector stack;
};

static bool is_of_powerpc(const struct resolver *resolver, struct profile_location location)
{
    const struct image *image = image_of_module(&resolver->images, location.module);
    return location.module != PROFILE_UNKNOWN &&
           starts_with(image_recording(&resolver->images, image)->machine.architecture, "ppc");
}

static struct rules rules_of(struct dropper *dropper, uint32_t module)
{
    struct resolver *resolver = dropper->resolver;
    uint32_t *place = id_map_slot(&dropper->by_module, module);
    if (!place || !vector_reserve(&dropper->rules, 1)) {
        resolver->profile->failed = true;
        return (struct rules){0};
    }
    if (*place == NO_ID) {
        const struct image *image = image_of_module(&resolver->images, module);
        struct elf_file *file = image->file ? open_executable(resolver, image->file) : NULL;
        *place = (uint32_t)dropper->rules.count++;
        dropper->rules.items[*place] =
            (struct rules){file, file ? dwarf_getcfi_elf(file->handle) : NULL};
    }
    return dropper->rules.items[*place];
}

static enum spare spare_by_rule(Dwarf_Frame *frame)
{
    const unsigned stack_pointer = 1;
    Dwarf_Op room[3], *place, *top;
    size_t place_size, top_size;
    if (dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room, &place,
                             &place_size) != 0 ||
        dwarf_frame_cfa(frame, &top, &top_size) != 0 || top_size != 1)
        return SPARE_UNKNOWN;
    /* The slot lies in the caller's frame, which the kernel skips if there is none below it. */
    if (top->atom == DW_OP_bregx && top->number == stack_pointer && !top->number2)
        return SPARE_NONE;
    return place_size && place->atom != DW_OP_regx ? SPARE_REGISTER : SPARE_SLOT;
}

static enum spare spare_by_tables(struct dropper *dropper, struct profile_location location)
{
    struct rules rules = rules_of(dropper, location.module);
    if (!rules.frames)
        return SPARE_UNKNOWN;
    vector_each(segment, &rules.file->program_headers) {
        uint64_t distance = location.offset - segment->p_offset;
        AUTO_FREE Dwarf_Frame *frame = NULL;
        if (segment->p_type == PT_LOAD && distance < segment->p_filesz &&
            dwarf_cfi_addrframe(rules.frames, segment->p_vaddr + distance, &frame) == 0)
            return spare_by_rule(frame);
    }
    return SPARE_UNKNOWN;
}

/* `ids` has at least two entries, of which the first was interrupted. */
static enum spare find_spare(struct dropper *dropper, const uint32_t *ids, uint32_t count)
{
    const struct profile *profile = dropper->resolver->profile;
    enum spare spare = spare_by_tables(dropper, profile->locations.items[ids[0]]);
    bool is_stale = function_key(profile, ids[1]) == function_key(profile, ids[0]) &&
                    (uint32_t)function_key(profile, ids[0]);
    /* A prologue is often described only at its end, but a filled slot shows itself. */
    if (count > 2 && ids[1] == ids[2] && !(spare == SPARE_NONE && is_stale))
        return SPARE_REGISTER;
    if (spare != SPARE_UNKNOWN)
        return spare;
    /* In its own chains the kernel has put 0 for what is plainly no address, or a duplicate. */
    if (count > 2 && ids[2] == PROFILE_UNKNOWN && profile_is_in_kernel(profile, ids[0]))
        return SPARE_SLOT;
    return is_stale || ids[1] == PROFILE_UNKNOWN ? SPARE_REGISTER : SPARE_NONE;
}

static uint32_t without_spares(struct dropper *dropper, uint32_t id)
{
    struct profile *profile = dropper->resolver->profile;
    const struct profile_location *locations = profile->locations.items;
    struct id_list stack = profile_stack(profile, id);
    uint32_t spare = NO_ID;
    dropper->stack.count = 0;
    for (uint32_t i = 0; i < stack.count; i++) {
        struct profile_location location = locations[stack.ids[i]];
        if (!location.is_return_address && i + 1 < stack.count &&
            is_of_powerpc(dropper->resolver, location) &&
            (stack.ids[i + 1] == PROFILE_UNKNOWN ||
             locations[stack.ids[i + 1]].is_return_address)) {
            enum spare found = find_spare(dropper, stack.ids + i, stack.count - i);
            spare = found == SPARE_NONE ? NO_ID : i + found;
        }
        if (i != spare)
            profile->failed |= !vector_push(&dropper->stack, stack.ids[i]);
    }
    return profile->failed ? id : profile_add_stack(profile, id_list_of(&dropper->stack));
}

void drop_spare_link_registers(struct resolver *resolver)
{
    bool has_powerpc = false;
    vector_each(recording, &resolver->profile->recordings)
        has_powerpc |= starts_with(recording->machine.architecture, "ppc");
    if (!has_powerpc)
        return;
    struct dropper dropper = {.resolver = resolver};
    vector_each(sample, &resolver->profile->samples)
        sample->stack = without_spares(&dropper, sample->stack);
    vector_each(rules, &dropper.rules) {
        dwarf_cfi_end(rules->frames);
        elf_file_close(rules->file);
    }
    vector_free(&dropper.rules);
    id_map_free(&dropper.by_module);
    vector_free(&dropper.stack);
}
