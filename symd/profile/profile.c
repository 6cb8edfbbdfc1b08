#include "symd/profile/profile.h"

#include "symd/base/file.h"
#include "symd/base/text.h"
#include "symd/source/origin.h"

/* Interns `size` bytes, and returns their offset in units of `unit` bytes. */
static uint32_t add_record(struct profile *profile, struct interner *records, const void *record,
                           size_t size, uint32_t unit)
{
    uint32_t offset = intern(records, record, size);
    if (offset != NO_ID)
        return offset / unit;
    profile->failed = true;
    return 0;
}

/* A stack, and the key of a sample, is followed by a word: the id of its first sample, or NO_ID. */
static uint32_t add_with_sample(struct profile *profile, struct interner *records,
                                const uint32_t *words, size_t size)
{
    size_t known = records->count;
    uint32_t offset = intern(records, words, size);
    profile->failed |= offset == NO_ID || !vector_reserve(&records->bytes, sizeof *words);
    if (profile->failed)
        return 0;
    /* Whether it was new cannot be predicted. */
    memset(records->bytes.items + records->bytes.count, UINT8_MAX, sizeof *words);
    records->bytes.count += (records->count - known) * sizeof *words;
    return offset / (uint32_t)sizeof *words;
}

static uint32_t *word_at(struct interner *records, size_t position)
{
    return (uint32_t *)records->bytes.items + position;
}

/* The id of the item that was just pushed onto a vector, which now has `count`. */
static uint32_t pushed_id(struct profile *profile, bool was_pushed, size_t count)
{
    if (was_pushed && count < NO_ID)
        return (uint32_t)count - 1;
    profile->failed = true;
    return 0;
}

bool profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    profile_add_string(profile, "");
    uint32_t unknown = profile_add_string(profile, "[unknown]");
    profile_add_module(profile, (struct profile_module){.path = unknown});
    uint32_t nowhere = profile_add_location(profile, (struct profile_location){0});
    profile_add_stack(profile, (struct id_list){&nowhere, 1});
    profile_add_thread(profile, (struct profile_thread){-1, -1, unknown});
    if (!profile->failed)
        profile_add_frame(profile, nowhere,
                          (struct profile_frame){.name = unknown, .flags = FRAME_UNRESOLVED});
    return !profile->failed;
}

void profile_free(struct profile *profile)
{
    interner_free(&profile->strings);
    interner_free(&profile->frames);
    interner_free(&profile->stacks);
    interner_free(&profile->threads);
    interner_free(&profile->sample_keys);
    vector_free(&profile->modules);
    vector_free(&profile->locations);
    vector_free(&profile->chains);
    vector_free(&profile->events);
    vector_free(&profile->samples);
    vector_free(&profile->scratch);
    vector_free(&profile->recordings);
    vector_free(&profile->mappings);
    vector_free(&profile->lifetimes);
    *profile = (struct profile){0};
}

uint32_t profile_add_string(struct profile *profile, const char *string)
{
    return string ? add_record(profile, &profile->strings, string, strlen(string) + 1, 1) : 0;
}

uint32_t profile_add_module(struct profile *profile, struct profile_module module)
{
    bool was_pushed = vector_push(&profile->modules, module);
    return pushed_id(profile, was_pushed, profile->modules.count);
}

uint32_t profile_add_location(struct profile *profile, struct profile_location location)
{
    bool was_pushed = vector_push(&profile->locations, location);
    return pushed_id(profile, was_pushed, profile->locations.count);
}

static uint32_t *first_sample_of(struct profile *profile, uint32_t stack)
{
    return word_at(&profile->stacks, stack + 1ULL + profile_stack(profile, stack).count);
}

/* The count goes first, since the interner stores no lengths. */
uint32_t profile_add_stack(struct profile *profile, struct id_list locations)
{
    size_t size = locations.count * sizeof *locations.ids;
    if (!vector_reserve(&profile->scratch, (size_t)locations.count + 1))
        return pushed_id(profile, false, 0);
    uint32_t *words = profile->scratch.items;
    words[0] = locations.count;
    memcpy(words + 1, locations.ids, size);
    return add_with_sample(profile, &profile->stacks, words, size + sizeof *words);
}

uint32_t profile_add_thread(struct profile *profile, struct profile_thread thread)
{
    return add_record(profile, &profile->threads, &thread, sizeof thread, sizeof thread);
}

uint32_t profile_add_event(struct profile *profile, struct profile_event event)
{
    event.recordings = UINT64_C(1) << profile->recordings.count % 64;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        if (profile->events.items[i].name == event.name) {
            profile->events.items[i].recordings |= event.recordings;
            return i;
        }
    }
    bool was_pushed = vector_push(&profile->events, event);
    return pushed_id(profile, was_pushed, profile->events.count);
}

static uint64_t next_place(struct profile *profile)
{
    return profile->timeline ? timeline_reserve(profile->timeline) : 0;
}

struct pending_sample profile_begin_sample(struct profile *profile, uint32_t event, uint32_t thread,
                                           uint32_t stack, struct moment moment)
{
    return (struct pending_sample){event, thread, stack, moment, .place = next_place(profile)};
}

/* Most stacks have one sample, which is then found without another look in a hash table. */
static uint32_t find_sample(struct profile *profile, const struct pending_sample *wanted)
{
    uint32_t *id = first_sample_of(profile, wanted->stack);
    const struct profile_sample *first = *id == NO_ID ? NULL : &profile->samples.items[*id];
    if (first && (first->event != wanted->event || first->thread != wanted->thread ||
                  first->exact != wanted->exact || first->stack != wanted->stack)) {
        const uint32_t key[] = {wanted->event, wanted->thread, wanted->stack, wanted->exact};
        size_t position = add_with_sample(profile, &profile->sample_keys, key, sizeof key);
        if (profile->failed)
            return 0;
        id = word_at(&profile->sample_keys, position + COUNT_OF(key));
    }
    if (*id == NO_ID) {
        bool was_pushed = vector_push(&profile->samples, {wanted->event, wanted->thread,
                                                          wanted->stack, .exact = wanted->exact});
        *id = pushed_id(profile, was_pushed, profile->samples.count);
    }
    return *id;
}

static ALWAYS_INLINE void add_moment(struct profile *profile, uint64_t place, struct moment moment)
{
    struct profile_sample *sample = &profile->samples.items[moment.sample];
    struct profile_event *totals = &profile->events.items[sample->event];
    /* Every sum of periods is at most the event's, so bounding that one bounds them all. */
    moment.period = min_u64(moment.period, INT64_MAX / 4 - totals->period);
    sample->count++;
    sample->period += moment.period;
    totals->samples++;
    totals->period += moment.period;
    if (profile->timeline)
        timeline_fill(profile->timeline, place, moment);
}

uint32_t profile_finish_sample(struct profile *profile, struct pending_sample pending)
{
    pending.moment.sample = profile->failed ? 0 : find_sample(profile, &pending);
    if (!profile->failed)
        add_moment(profile, pending.place, pending.moment);
    return pending.moment.sample;
}

void profile_repeat_samples(struct profile *profile, const struct moment *moments, size_t count)
{
    for (const struct moment *moment = moments; moment < moments + count; moment++)
        add_moment(profile, next_place(profile), *moment);
}

void profile_add_sum(struct profile *profile, struct profile_sample sum)
{
    struct moment moment = {.period = sum.period, .cpu = -1};
    uint32_t id = profile_finish_sample(
        profile, profile_begin_sample(profile, sum.event, sum.thread, sum.stack, moment));
    if (profile->failed)
        return;
    /* Shares of counts are worked out in ten thousandths, which must not overflow. */
    const uint64_t most = UINT64_C(1) << 48;
    uint64_t *total = &profile->events.items[sum.event].samples;
    uint64_t more = min_u64(sum.count - (sum.count > 0), most - min_u64(*total, most));
    profile->samples.items[id].count += more;
    *total += more;
}

struct recording profile_sum_recordings(const struct profile *profile)
{
    struct recording sum = {0};
    vector_each(recording, &profile->recordings) {
        sum.samples += recording->samples;
        sum.lost_samples = add_saturating(sum.lost_samples, recording->lost_samples);
        sum.is_incomplete |= recording->is_incomplete;
        sum.has_waits |= recording->has_waits;
    }
    return sum;
}

uint32_t profile_store_frame(struct profile *profile, struct profile_frame frame)
{
    return add_record(profile, &profile->frames, &frame, sizeof frame, sizeof frame);
}

void profile_add_frame(struct profile *profile, uint32_t location, struct profile_frame frame)
{
    struct profile_location *place = &profile->locations.items[location];
    const struct profile_module *module = &profile->modules.items[place->module];
    frame.module = place->module;
    /* Of an inferred caller only the function is known, not the place in it. */
    if (place->is_inferred && (frame.flags & FRAME_INLINED))
        return;
    if (place->is_inferred) {
        frame.flags |= FRAME_INFERRED;
        frame.line = frame.column = 0;
    }
    if (module->is_kernel)
        frame.flags |= FRAME_KERNEL;
    else if (origin_is_standard(profile_string(profile, module->path),
                                profile_string(profile, frame.file),
                                profile_string(profile, frame.name)))
        frame.flags |= FRAME_STANDARD;

    profile_extend_chain(profile, location, profile_store_frame(profile, frame));
}

void profile_extend_chain(struct profile *profile, uint32_t location, uint32_t frame)
{
    struct profile_location *place = &profile->locations.items[location];
    bool was_pushed = vector_push(&profile->chains, frame);
    uint32_t at = pushed_id(profile, was_pushed, profile->chains.count);
    if (!profile->failed && place->frame_count++ == 0)
        place->first_frame = at;
}

uint32_t profile_add_offset_name(struct profile *profile, uint32_t location)
{
    const struct profile_location *place = &profile->locations.items[location];
    const char *path = profile_string(profile, profile->modules.items[place->module].path);
    AUTO_TEXT struct text name = {0};
    text_string(&name, path_base_name(path));
    text_char(&name, '+');
    text_hex(&name, place->offset, 1);
    profile->failed |= name.failed;
    return profile_add_string(profile, text_terminated(&name));
}

void profile_name_unresolved(struct profile *profile, uint32_t first)
{
    for (uint32_t i = first; i < profile->locations.count; i++)
        if (!profile->locations.items[i].frame_count)
            profile_add_frame(profile, i,
                              (struct profile_frame){.name = profile_add_offset_name(profile, i),
                                                     .flags = FRAME_UNRESOLVED});
}
