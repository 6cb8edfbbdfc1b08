#include "symd/view/copies.h"

#include "symd/base/intervals.h"
#include "symd/core/cleanup.h"

/* A location that lies in the function. */
struct spot {
    uint32_t location;
    uint32_t callers;
    uint32_t copy; /* NO_ID if its code is not to be had */
    uint32_t instruction;
};

struct finder {
    struct copies *copies;
    const struct profile *profile;
    const struct code_source *source;
    VECTOR(struct spot) spots;
    uint32_t *spot_of_location; /* counted from 1 */
};

static void finder_free(struct finder *finder)
{
    vector_free(&finder->spots);
    free(finder->spot_of_location);
}

void copies_free(struct copies *copies)
{
    vector_each(listing, &copies->listings) {
        vector_free(&listing->instructions);
        symd_results_free(listing->places);
        free(listing->charges);
    }
    vector_each(opened, &copies->opened) {
        code_close(opened->code);
        symd_module_close(opened->module);
    }
    vector_free(&copies->list);
    vector_free(&copies->listings);
    vector_free(&copies->opened);
}

bool copy_holds(const struct copy *copy, const struct symd_result *place)
{
    if (!copy->callers) /* even what has no line, such as padding */
        return true;
    for (uint32_t level = 0; level <= copy->callers; level++) {
        const struct symd_frame *a = frame_at_level(copy->example, level);
        const struct symd_frame *b = frame_at_level(place, level);
        if (!a || !b || !same_string(a->linkage_name, b->linkage_name) ||
            !same_string(a->function, b->function))
            return false;
        if (level < copy->callers &&
            (a->line != b->line || a->column != b->column || a->discriminator != b->discriminator))
            return false;
    }
    return true;
}

static bool add_spot(struct finder *finder, const struct picked_function *function,
                     uint32_t location)
{
    struct id_list chain = profile_chain(finder->profile, location);
    for (uint32_t level = 0; level < chain.count && !finder->spot_of_location[location]; level++) {
        if (!function->has_frame[chain.ids[chain.count - 1 - level]])
            continue;
        if (!vector_push(&finder->spots, {location, level, .copy = NO_ID}))
            return false;
        finder->spot_of_location[location] = (uint32_t)finder->spots.count;
    }
    return true;
}

static bool find_spots(struct finder *finder, const struct picked_function *function)
{
    const struct profile *profile = finder->profile;
    finder->spot_of_location = allocate_zeroed(profile->locations.count, sizeof(uint32_t));
    if (!finder->spot_of_location)
        return false;
    vector_each(sample, &profile->samples) {
        struct id_list stack = profile_stack(profile, sample->stack);
        for (uint32_t i = 0; i < stack.count && profile_is_selected(profile, sample); i++)
            if (!add_spot(finder, function, stack.ids[i]))
                return false;
    }
    return true;
}

static bool look_up(struct symd_module *module, const uint64_t *addresses, size_t count,
                    unsigned flags, enum symd_names names, struct symd_results *results,
                    struct symd_error *error)
{
    struct symd_lookup_options options = {sizeof options, flags | SYMD_LOOKUP_SYMBOLS, names};
    return results ? symd_lookup(module, addresses, count, &options, results, error)
                   : fail_memory(error);
}

/* One module's spots, with their places in its files. */
struct batch {
    uint32_t module;
    struct opened_code opened;
    VECTOR(struct spot *) spots;
    VECTOR(uint64_t) addresses;
    struct symd_results *places;
};

static void batch_free(struct batch *batch)
{
    vector_free(&batch->spots);
    vector_free(&batch->addresses);
    symd_results_free(batch->places);
}

static bool add_listing(struct finder *finder, const struct batch *batch,
                        const struct symd_result *place, struct symd_error *error)
{
    if (!vector_push(&finder->copies->listings, {batch->module, .code = batch->opened.code}))
        return fail_memory(error);
    struct listing *listing = vector_last(&finder->copies->listings);
    /* A label has no size, so it is listed as far as it was sampled. */
    uint64_t start = place->symbol_address, end = add_saturating(start, place->symbol_size);
    for (size_t i = 0; !place->symbol_size && i < batch->spots.count; i++) {
        const struct symd_result *other = symd_results_get(batch->places, i);
        if (other->symbol && other->symbol_address == start)
            end = max_u64(end, add_saturating(other->address, 16));
    }
    if (!code_decode(listing->code, start, end, batch->addresses.items, batch->addresses.count,
                     &listing->instructions))
        return fail_memory(error);
    size_t count = listing->instructions.count;
    AUTO_FREE uint64_t *addresses = allocate_zeroed(count, sizeof *addresses);
    listing->charges = allocate_zeroed(count, sizeof *listing->charges);
    listing->places = symd_results_new();
    if (!addresses || !listing->charges)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        addresses[i] = listing->instructions.items[i].address;
    return look_up(batch->opened.module, addresses, count, 0, finder->source->names,
                   listing->places, error);
}

/* False if the listing does not reach that far. */
static bool find_instruction(const struct listing *listing, uint64_t address, uint32_t *index)
{
    const struct instruction *all = listing->instructions.items;
    size_t passed = count_up_to(all, listing->instructions.count, sizeof *all, address);
    *index = (uint32_t)passed - 1;
    return passed && address - all[passed - 1].address < all[passed - 1].size;
}

static bool place_spot(struct finder *finder, const struct batch *batch, struct spot *spot,
                       const struct symd_result *place, struct symd_error *error)
{
    struct copies *copies = finder->copies;
    uint32_t index = 0;
    while (index < copies->listings.count &&
           (copies->listings.items[index].module != batch->module ||
            !find_instruction(&copies->listings.items[index], place->address, &spot->instruction)))
        index++;
    if (index == copies->listings.count && place->symbol &&
        !add_listing(finder, batch, place, error))
        return false;
    if (index == copies->listings.count ||
        !find_instruction(&copies->listings.items[index], place->address, &spot->instruction)) {
        error_set(&copies->lack, SYMD_ERROR_NOT_FOUND,
                  "%s: no symbol says where the function's code begins; add the program as it was "
                  "before it was stripped, or its debug file, to the inputs",
                  profile_module_path(finder->profile, batch->module));
        return true;
    }
    struct copy copy = {
        index, spot->callers,
        .example = symd_results_get(copies->listings.items[index].places, spot->instruction)};
    copy.callers = frame_at_level(copy.example, copy.callers) ? copy.callers : 0;
    for (spot->copy = 0; spot->copy < copies->list.count; spot->copy++) {
        const struct copy *known = &copies->list.items[spot->copy];
        if (known->listing == index && known->callers == copy.callers &&
            copy_holds(known, copy.example))
            return true;
    }
    return vector_push(&copies->list, copy) || fail_memory(error);
}

static int compare_addresses(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool place_batch(struct finder *finder, struct batch *batch, struct symd_error *error)
{
    const struct profile_location *locations = finder->profile->locations.items;
    struct copies *copies = finder->copies;
    struct module_code files = {0};
    if (!finder->source->open(finder->source->context, batch->module, &files, &copies->lack))
        return true;
    batch->opened = (struct opened_code){
        files.module, code_open(files.module, finder->source->names, &copies->lack)};
    if (!vector_push(&copies->opened, batch->opened)) {
        code_close(batch->opened.code);
        symd_module_close(files.module);
        return fail_memory(error);
    }
    if (!batch->opened.code)
        return true;
    vector_each(spot, &batch->spots) {
        const struct profile_location *location = &locations[(*spot)->location];
        if (!vector_push(&batch->addresses,
                         location->offset + files.bias - location->is_return_address))
            return fail_memory(error);
    }
    batch->places = symd_results_new();
    if (!look_up(files.module, batch->addresses.items, batch->addresses.count,
                 files.is_file_offset ? SYMD_LOOKUP_FILE_OFFSETS : 0, finder->source->names,
                 batch->places, error))
        return false;

    /* From here on the addresses are landmarks: an instruction begins at each. */
    for (size_t i = 0; i < batch->spots.count; i++)
        batch->addresses.items[i] = symd_results_get(batch->places, i)->address +
                                    locations[batch->spots.items[i]->location].is_return_address;
    vector_sort(&batch->addresses, compare_addresses);
    for (size_t i = 0; i < batch->spots.count; i++)
        if (!place_spot(finder, batch, batch->spots.items[i], symd_results_get(batch->places, i),
                        error))
            return false;
    return true;
}

static bool place_spots(struct finder *finder, struct symd_error *error)
{
    for (uint32_t module = 0; module < finder->profile->modules.count; module++) {
        CLEANUP(batch_free) struct batch batch = {.module = module};
        vector_each(spot, &finder->spots) {
            const struct profile_location *location =
                &finder->profile->locations.items[spot->location];
            /* Of an inferred caller, only the function is known. */
            if (location->module == module && !location->is_inferred &&
                !vector_push(&batch.spots, spot))
                return fail_memory(error);
        }
        if (batch.spots.count && !place_batch(finder, &batch, error))
            return false;
    }
    return true;
}

static void charge(struct charge *charge, uint32_t sample, uint64_t weight, bool is_self)
{
    charge->self += is_self ? weight : 0;
    charge->total += charge->last_sample == sample + 1 ? 0 : weight;
    charge->last_sample = sample + 1;
}

static void charge_sample(const struct finder *finder, uint32_t sample, uint64_t weight)
{
    struct copies *copies = finder->copies;
    struct id_list stack =
        profile_stack(finder->profile, finder->profile->samples.items[sample].stack);
    for (uint32_t i = 0; i < stack.count; i++) {
        if (!finder->spot_of_location[stack.ids[i]])
            continue;
        const struct spot *spot = &finder->spots.items[finder->spot_of_location[stack.ids[i]] - 1];
        charge(&copies->sum, sample, weight, i == 0);
        if (spot->copy == NO_ID)
            continue;
        struct copy *copy = &copies->list.items[spot->copy];
        charge(&copy->charge, sample, weight, i == 0);
        charge(&copies->listings.items[copy->listing].charges[spot->instruction], sample, weight,
               i == 0);
    }
}

static int compare_heat(const void *left, const void *right)
{
    const struct copy *a = left, *b = right;
    return compare_u64(b->charge.self, a->charge.self)
               ?: compare_u64(b->charge.total, a->charge.total)
                      ?: compare_u64(a->example->address, b->example->address);
}

bool copies_find(struct copies *copies, const struct profile *profile, const struct view *view,
                 const struct picked_function *function, const struct code_source *source,
                 struct symd_error *error)
{
    CLEANUP(finder_free) struct finder finder = {copies, profile, .source = source};
    copies->whole = view_whole(profile, view).weight;
    if (!find_spots(&finder, function))
        return fail_memory(error);
    if (!place_spots(&finder, error))
        return false;
    if (!copies->list.count && copies->lack.status != SYMD_OK)
        return fail(error, copies->lack.status, "%s", copies->lack.message);
    if (!copies->list.count)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s is only an inferred caller, so no sample has an address in it; record "
                    "with '--call-graph dwarf'",
                    function->name.data);
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile_is_selected(profile, &profile->samples.items[i]))
            charge_sample(&finder, i, view_weight(view, &profile->samples.items[i]));
    vector_sort(&copies->list, compare_heat);
    return true;
}
