#include "symd/formats/common/sums.h"

#include "symd/base/file.h"

bool whole_input_read(struct whole_input *input, const struct input_files *files, size_t limit,
                      struct symd_error *error)
{
    if (!files->member) {
        bool is_mapped =
            file_map_descriptor(files->descriptors.items[0], files->name, &input->mapping, error);
        input->bytes = input->mapping;
        return is_mapped;
    }
    struct text *copy = &input->copy;
    for (ptrdiff_t count = 1; count && copy->length <= limit; copy->length += (size_t)count) {
        char *room = text_reserve(copy, MEMBER_BLOCK_SIZE);
        if (!room)
            return fail_memory(error);
        if ((count = symd_member_read(files->member, room, MEMBER_BLOCK_SIZE, error)) < 0)
            return false;
    }
    input->bytes = (struct bytes){(const uint8_t *)copy->data, copy->length};
    return true;
}

void whole_input_free(struct whole_input *input)
{
    file_unmap(&input->mapping);
    text_free(&input->copy);
}

bool is_always_stream(struct bytes start)
{
    (void)start;
    return true;
}

bool sums_begin(struct load *load, struct recording *recording, const char *name,
                struct symd_error *error)
{
    recording->is_summed = recording->has_call_chains = true;
    return !(load->filter->from.is_set || load->filter->until.is_set) ||
           fail(error, SYMD_ERROR_ARGUMENT, "%s: holds sums and no times; leave out --time", name);
}

uint32_t sums_add_event(struct load *load, const char *name, enum event_unit unit)
{
    uint32_t id = profile_add_string(load->profile, name);
    return profile_add_event(
        load->profile,
        (struct profile_event){.name = id, .family = id, .unit = unit, .is_summed = true});
}

uint32_t sums_add_stack(struct load *load, const id_vector *locations)
{
    static const uint32_t unknown = PROFILE_UNKNOWN;
    return profile_add_stack(load->profile, locations->count ? id_list_of(locations)
                                                             : (struct id_list){&unknown, 1});
}

void sums_add(struct load *load, struct profile_sample sum)
{
    if (!sum.period || load->profile->failed)
        return;
    if (filter_allows_thread(load->filter, load->profile, sum.thread))
        profile_add_sum(load->profile, sum);
    else
        load->filtered_samples++;
}

enum image_kind image_kind_of_path(const char *path)
{
    if (strcmp(path, "[vdso]") == 0)
        return IMAGE_VDSO;
    return *path && *path != '[' && !starts_with(path, "//anon") ? IMAGE_FILE : IMAGE_NONE;
}
