#include "symd/view/derived.h"

/* The result may have room to spare, but is never NULL unless `*failed` is set. */
static void *duplicate(const void *items, size_t size, bool *failed)
{
    void *copy = malloc(max_u64(size, 1));
    *failed |= !copy;
    return copy && size ? memcpy(copy, items, size) : copy;
}

#define own_vector(vector, failed)         \
    ((vector)->capacity = (vector)->count, \
     (vector)->items =                     \
         duplicate((vector)->items, (vector)->count * sizeof *(vector)->items, failed))

static void own_interner(struct interner *interner, bool *failed)
{
    own_vector(&interner->bytes, failed);
    interner->slots =
        duplicate(interner->slots, interner->capacity * sizeof *interner->slots, failed);
}

bool derived_copy(struct derived *derived)
{
    struct profile *profile = &derived->profile;
    bool *failed = &profile->failed;
    own_interner(&profile->strings, failed);
    own_interner(&profile->frames, failed);
    own_vector(&profile->modules, failed);
    own_vector(&profile->locations, failed);
    own_vector(&profile->chains, failed);
    own_vector(&profile->events, failed);
    own_vector(&profile->samples, failed);
    profile->scratch = (id_vector){0};
    derived->is_copy = true;
    return !*failed;
}

void derived_free(struct derived *derived)
{
    struct profile *profile = &derived->profile;
    if (derived->is_copy) {
        interner_free(&profile->strings);
        interner_free(&profile->frames);
        vector_free(&profile->modules);
        vector_free(&profile->locations);
        vector_free(&profile->chains);
        vector_free(&profile->events);
        vector_free(&profile->samples);
        vector_free(&profile->scratch);
    }
    if (derived->owns_stacks)
        interner_free(&profile->stacks);
    *derived = (struct derived){0};
}

static bool expand(call_path *path, const struct profile *profile, struct id_list stack)
{
    path->count = 0;
    for (uint32_t call = stack.count; call--;) {
        struct id_list chain = profile_chain(profile, stack.ids[call]);
        if (!vector_reserve(path, chain.count))
            return false;
        for (uint32_t i = chain.count; i--;)
            path->items[path->count++] = (struct path_step){chain.ids[i], stack.ids[call], call};
    }
    return true;
}

bool call_path_of_stack(call_path *path, const struct profile *profile, uint32_t stack)
{
    return expand(path, profile, profile_stack(profile, stack));
}

bool call_path_prepend(call_path *path, struct path_step step)
{
    if (!vector_reserve(path, 1))
        return false;
    memmove(path->items + 1, path->items, path->count++ * sizeof *path->items);
    path->items[0] = step;
    return true;
}

struct restacker {
    struct profile *profile;
    struct interner part_keys; /* a count, a location and that many frames */
    struct id_map parts;       /* the location that was made for each */
    id_vector key, locations;
    call_path path;
};

static void restacker_free(struct restacker *restacker)
{
    interner_free(&restacker->part_keys);
    id_map_free(&restacker->parts);
    vector_free(&restacker->key);
    vector_free(&restacker->locations);
    vector_free(&restacker->path);
}

/* The location whose chain is these steps, which are all of one call. NO_ID if out of memory. */
static uint32_t locate(struct restacker *restacker, const struct path_step *steps, uint32_t count)
{
    struct profile *profile = restacker->profile;
    if (!vector_reserve(&restacker->key, count + 2))
        return NO_ID;
    uint32_t *key = restacker->key.items, *frames = key + 2;
    key[0] = count;
    key[1] = steps->location;
    for (uint32_t i = 0; i < count; i++)
        frames[i] = steps[count - 1 - i].frame;
    size_t size = count * sizeof *frames;
    struct id_list chain = profile_chain(profile, steps->location);
    if (chain.count == count && memcmp(chain.ids, frames, size) == 0)
        return steps->location;

    uint32_t offset = intern(&restacker->part_keys, key, size + 2 * sizeof *key);
    uint32_t *id = offset == NO_ID ? NULL : id_map_slot(&restacker->parts, offset + UINT64_C(1));
    if (id && *id == NO_ID && vector_reserve(&profile->chains, count)) {
        struct profile_location part = profile->locations.items[steps->location];
        part.first_frame = (uint32_t)profile->chains.count;
        part.frame_count = count;
        memcpy(profile->chains.items + part.first_frame, frames, size);
        profile->chains.count += count;
        *id = profile_add_location(profile, part);
    }
    return id ? *id : NO_ID;
}

static bool are_one_call(const struct path_step *a, const struct path_step *b)
{
    return a->call == b->call && a->location == b->location && a->location != PROFILE_UNKNOWN;
}

static bool store_path(struct restacker *restacker, uint32_t *stack)
{
    const struct path_step *steps = restacker->path.items;
    restacker->locations.count = 0;
    for (size_t end = restacker->path.count, start; end; end = start) {
        for (start = end - 1; start && are_one_call(&steps[start - 1], &steps[start]);)
            start--;
        uint32_t location = locate(restacker, steps + start, (uint32_t)(end - start));
        if (location == NO_ID || !vector_push(&restacker->locations, location))
            return false;
    }
    *stack = profile_add_stack(restacker->profile, id_list_of(&restacker->locations));
    return true;
}

bool derived_edit_paths(struct derived *derived, path_editor *edit, void *context)
{
    struct profile *profile = &derived->profile;
    struct profile before = *profile; /* only its stacks stay valid */
    /* Only its cleanup reads it, which clang does not count as a use. */
    __attribute__((unused)) CLEANUP(interner_free) struct interner spent =
        derived->owns_stacks ? before.stacks : (struct interner){0};
    profile->stacks = (struct interner){0};
    derived->owns_stacks = true;
    profile_add_stack(profile, profile_stack(&before, 0));

    CLEANUP(restacker_free) struct restacker restacker = {.profile = profile};
    vector_each(sample, &profile->samples)
        if (profile->failed ||
            !expand(&restacker.path, profile, profile_stack(&before, sample->stack)) ||
            !edit(context, sample, &restacker.path) || !store_path(&restacker, &sample->stack))
            return false;
    return !profile->failed;
}

struct path_step derived_make_step(struct derived *derived, const char *name, uint32_t flags)
{
    struct profile *profile = &derived->profile;
    struct profile_frame frame = {.name = profile_add_string(profile, name), .flags = flags};
    return (struct path_step){.frame = profile_store_frame(profile, frame)};
}
