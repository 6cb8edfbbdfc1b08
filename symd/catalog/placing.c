#include "symd/catalog/placing.h"

bool placing_build(struct placing *placing, const struct profile *profile)
{
    placing_free(placing);
    AUTO_FREE interval_list *lists = allocate_zeroed(profile->modules.count, sizeof *lists);
    if (!lists)
        return false;
    bool has_room = true;
    for (uint32_t i = 0; i < profile->mappings.count && has_room; i++) {
        const struct profile_mapping *mapping = &profile->mappings.items[i];
        uint64_t end = add_saturating(mapping->offset, mapping->end - mapping->start);
        has_room = mapping->module == PROFILE_UNKNOWN ||
                   vector_push(&lists[mapping->module], {mapping->offset, end, .value = i});
    }
    for (interval_list *list = lists; list < lists + profile->modules.count; list++) {
        has_room = has_room && vector_push(&placing->by_module, {0}) &&
                   span_map_build(vector_last(&placing->by_module), list);
        vector_free(list);
    }
    return has_room;
}

uint32_t placing_find(const struct placing *placing, const struct profile_location *location)
{
    return span_map_find(&placing->by_module.items[location->module],
                         location->offset - location->is_return_address, &(uint64_t){0});
}

void placing_free(struct placing *placing)
{
    vector_each(map, &placing->by_module)
        span_map_free(map);
    vector_free(&placing->by_module);
}
