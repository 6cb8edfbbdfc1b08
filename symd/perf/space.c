#include "symd/perf/space.h"

struct space *space_share(struct space *space)
{
    if (space)
        space->users++;
    return space;
}

void space_release(struct space **space)
{
    if (*space && --(*space)->users == 0) {
        vector_free(&(*space)->mappings);
        free(*space);
    }
    *space = NULL;
}

static bool make_private(struct space **space)
{
    if (*space && (*space)->users == 1)
        return true;
    size_t count = *space ? (*space)->mappings.count : 0;
    struct space *copy = calloc(1, sizeof *copy);
    if (!copy || !vector_reserve(&copy->mappings, count + 1)) {
        free(copy);
        return false;
    }
    if (count)
        memcpy(copy->mappings.items, (*space)->mappings.items, count * sizeof(struct mapping));
    copy->mappings.count = count;
    copy->users = 1;
    space_release(space);
    *space = copy;
    return true;
}

static bool overlaps_code(const struct space *space, struct mapping mapping)
{
    if (!space)
        return false;
    const struct mapping *all = space->mappings.items;
    size_t passed = count_up_to(all, space->mappings.count, sizeof *all, mapping.end - 1);
    return passed && all[passed - 1].end > mapping.start;
}

bool space_map(struct space **space, struct mapping mapping)
{
    /* Data comes and goes all the time, and must not cost a shared space a copy. */
    if (mapping.start >= mapping.end || (mapping.image == NO_ID && !overlaps_code(*space, mapping)))
        return true;
    if (!make_private(space) || !vector_reserve(&(*space)->mappings, 2))
        return false;
    struct mapping *all = (*space)->mappings.items;
    size_t count = (*space)->mappings.count;

    /* The overlapped mappings are [first, last). */
    size_t first = count_up_to(all, count, sizeof *all, mapping.start);
    if (first && all[first - 1].end > mapping.start)
        first--;
    size_t last = count_up_to(all, count, sizeof *all, mapping.end - 1);

    struct mapping pieces[3];
    size_t piece_count = 0;
    if (first < last && all[first].start < mapping.start) {
        pieces[piece_count] = all[first];
        pieces[piece_count++].end = mapping.start;
    }
    if (mapping.image != NO_ID)
        pieces[piece_count++] = mapping;
    if (first < last && all[last - 1].end > mapping.end) {
        pieces[piece_count] = all[last - 1];
        pieces[piece_count++].start = mapping.end;
    }
    memmove(all + first + piece_count, all + last, (count - last) * sizeof *all);
    memcpy(all + first, pieces, piece_count * sizeof *all);
    (*space)->mappings.count = count - (last - first) + piece_count;
    return true;
}
