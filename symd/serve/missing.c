#include "symd/serve/missing.h"

#include "symd/base/once.h"

static int compare_most_asked_first(const void *a, const void *b)
{
    const struct missing_build *first = a;
    const struct missing_build *second = b;
    int order = compare_u64(second->requests, first->requests);
    return order ? order : compare_u64((uint64_t)second->last_asked, (uint64_t)first->last_asked);
}

void missing_builds_note(struct missing_builds *missing, const char *build_id)
{
    struct missing_build fresh = {build_id_parse(build_id), 1, time(NULL)};
    HOLD_LOCK(&missing->lock);
    struct missing_build *least = missing->builds.items;
    vector_each(build, &missing->builds) {
        if (build_id_equal(&build->id, &fresh.id)) {
            build->requests++;
            build->last_asked = fresh.last_asked;
            return;
        }
        least = compare_most_asked_first(build, least) > 0 ? build : least;
    }
    if (fresh.id.size && least && missing->builds.count == MOST_MISSING)
        *least = fresh;
    else if (fresh.id.size)
        (void)vector_push(&missing->builds, fresh);
}

void missing_builds_forget(struct missing_builds *missing, const char *build_id)
{
    struct build_id id = build_id_parse(build_id);
    HOLD_LOCK(&missing->lock);
    for (size_t i = missing->builds.count; i-- > 0;) {
        const struct build_id *listed = &missing->builds.items[i].id;
        if (listed->size <= id.size && memcmp(listed->bytes, id.bytes, listed->size) == 0)
            missing->builds.items[i] = missing->builds.items[--missing->builds.count];
    }
}

void missing_builds_write(struct missing_builds *missing, struct json_writer *json)
{
    HOLD_LOCK(&missing->lock);
    vector_sort(&missing->builds, compare_most_asked_first);
    json_begin_array(json, "missing");
    vector_each(build, &missing->builds) {
        json_begin_object(json, NULL);
        json_put_string(json, "build_id", build_id_format(&build->id).hex);
        json_put_number(json, "requests", build->requests);
        json_put_time(json, "last_asked", build->last_asked);
        json_end_object(json);
    }
    json_end_array(json);
}

void missing_builds_free(struct missing_builds *missing)
{
    vector_free(&missing->builds);
}
