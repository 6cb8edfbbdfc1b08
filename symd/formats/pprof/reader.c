#include "symd/formats/pprof/reader.h"

#include "symd/base/file.h"
#include "symd/formats/common/sums.h"
#include "symd/formats/pprof/columns.h"
#include "symd/formats/pprof/fields.h"

#include <inttypes.h>

/* What a mapping became. */
struct placed_image {
    uint32_t image; /* NO_ID if it has none */
    uint64_t base;
};

struct reader {
    struct load *load;
    struct pprof pprof;
    struct column *columns;
    struct placed_image *images; /* by mapping */
    uint32_t *locations;         /* two for each of the file's: as a leaf, and as a caller. Or 0 */
    uint32_t program;            /* string: it stands for threads that have no name */
    bool is_heap;
    id_vector stack;
    VECTOR(int64_t) values;
    uint64_t negative_count;
};

static void reader_free(struct reader *reader)
{
    pprof_free(&reader->pprof);
    free(reader->columns);
    free(reader->images);
    free(reader->locations);
    vector_free(&reader->stack);
    vector_free(&reader->values);
}

static struct placed_image add_image(struct load *load, const struct pprof_mapping *mapping)
{
    struct identity identity = {.build_id = mapping->build_id,
                                .has_elf_addresses = mapping->has_elf_addresses};
    struct profile_mapping where = {mapping->start, mapping->limit, .offset = mapping->offset};
    uint64_t base = mapping->start - mapping->offset;
    enum image_kind kind = image_kind_of_path(mapping->path);
    if (mapping->has_elf_addresses) {
        where = (struct profile_mapping){.end = UINT64_MAX};
        base = 0;
    }
    if (mapping->kernel_symbol && !mapping->has_elf_addresses) {
        base = identity.base = max_u64(mapping->start, mapping->offset);
        identity_name(&identity, load->profile, IMAGE_KERNEL, PPROF_KERNEL, mapping->kernel_symbol);
        return (struct placed_image){
            images_add(load->images, identity, base, mapping->limit - base, 0), base};
    }
    if (kind == IMAGE_NONE && !mapping->build_id.size)
        return (struct placed_image){NO_ID, 0};
    identity_name(&identity, load->profile, kind ?: IMAGE_FILE,
                  *mapping->path ? mapping->path : build_id_format(&mapping->build_id).hex, NULL);
    /* Locations name their mappings, which may overlap, so no space is kept. */
    struct space *space = NULL;
    uint32_t image = images_map(load->images, &space, identity, where, base);
    space_release(&load->images->spaces, &space);
    return (struct placed_image){image, base};
}

static uint32_t add_named_location(struct reader *reader, const struct pprof_location *location,
                                   struct placed_image place)
{
    struct profile *profile = reader->load->profile;
    uint32_t id = images_add_named_location(reader->load->images, place.image,
                                            location->address ? location->address - place.base : 0);
    for (uint32_t i = 0; i < location->line_count && !profile->failed; i++) {
        const struct pprof_line *line = &reader->pprof.lines.items[location->first_line + i];
        const struct pprof_function *function = &reader->pprof.functions.items[line->function];
        struct profile_frame frame = {
            .line = line->line,
            .column = line->column,
            .declaration_line = function->start_line,
            .flags = i + 1 < location->line_count ? FRAME_INLINED : 0,
        };
        frame.name = profile_add_string(profile, *function->name ? function->name : "[unknown]");
        frame.linkage_name = profile_add_string(profile, function->system_name);
        frame.file = profile_add_string(profile, function->file);
        profile_add_frame(profile, id, frame);
    }
    return id;
}

/* A caller's address was moved into its call. Moving it back lets the call prove the build. */
static uint32_t locate(struct reader *reader, uint32_t index, bool is_caller)
{
    const struct pprof_location *location = &reader->pprof.locations.items[index];
    uint32_t *id = &reader->locations[2 * (size_t)index + (is_caller && !location->line_count)];
    if (*id)
        return *id;
    struct placed_image place = location->mapping == NO_ID ? (struct placed_image){NO_ID, 0}
                                                           : reader->images[location->mapping];
    if (location->line_count)
        return *id = add_named_location(reader, location, place);
    return *id = images_locate_offset(reader->load->images, place.image,
                                      location->address - place.base + is_caller,
                                      is_caller ? LOCATION_RETURN_ADDRESS : LOCATION_SAMPLED);
}

static bool is_one_of(const char *key, const char *const *keys)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys;
}

static void read_label(struct reader *reader, struct cursor label, struct profile_thread *thread)
{
    static const char *const names[] = {"comm", "thread", "thread name", "thread_name", NULL};
    static const char *const ids[] = {"tid", "thread id", "thread_id", NULL};
    const struct pprof *pprof = &reader->pprof;
    uint64_t numbers[LABEL_NUMBER + 1];
    if (!pprof_read_numbers(label, numbers, COUNT_OF(numbers)) ||
        max_u64(numbers[LABEL_KEY], numbers[LABEL_STRING]) >= pprof->strings.count)
        return;
    const char *key = pprof->strings.items[numbers[LABEL_KEY]];
    if (numbers[LABEL_STRING] && is_one_of(key, names))
        thread->name =
            profile_add_string(reader->load->profile, pprof->strings.items[numbers[LABEL_STRING]]);
    else if (strcmp(key, "pid") == 0)
        thread->pid = (int32_t)numbers[LABEL_NUMBER];
    else if (is_one_of(key, ids))
        thread->tid = (int32_t)numbers[LABEL_NUMBER];
}

/* Lists may be packed or not, and come in several parts. False if the field is malformed. */
static bool read_list(struct reader *reader, const struct protobuf_field *field)
{
    struct profile *profile = reader->load->profile;
    struct cursor list = protobuf_content(field);
    while (cursor_left(&list) && !profile->failed) {
        uint64_t number = cursor_uleb(&list);
        if (field->number == SAMPLE_VALUES) {
            profile->failed |= !vector_push(&reader->values, (int64_t)number);
            continue;
        }
        uint32_t index = pprof_index(&reader->pprof.location_ids, number);
        if (index == NO_ID)
            return false;
        bool is_caller = reader->stack.count || reader->is_heap;
        profile->failed |= !vector_push(&reader->stack, locate(reader, index, is_caller));
    }
    return !list.overrun;
}

static bool add_sample(struct reader *reader, struct cursor sample)
{
    struct load *load = reader->load;
    struct profile_thread thread = {.name = reader->program};
    reader->stack.count = reader->values.count = 0;
    for (struct protobuf_field field; protobuf_next(&sample, &field);) {
        if (field.number == SAMPLE_LABEL)
            read_label(reader, protobuf_content(&field), &thread);
        else if (field.number <= SAMPLE_VALUES && !read_list(reader, &field))
            return false;
    }
    if (sample.overrun || reader->values.count != reader->pprof.sample_types.count)
        return false;
    struct profile_sample sum = {.thread = profile_add_thread(load->profile, thread),
                                 .stack = sums_add_stack(load, &reader->stack)};
    bool is_negative = false;
    for (size_t i = 0; i < reader->values.count; i++) {
        is_negative |= reader->values.items[i] < 0;
        sums_add(load, column_sum(reader->columns, i, reader->values.items, sum));
    }
    reader->negative_count += is_negative;
    return true;
}

static bool prepare(struct reader *reader)
{
    const struct pprof *pprof = &reader->pprof;
    reader->columns = columns_add(reader->load, pprof);
    reader->images = allocate_zeroed(pprof->mappings.count, sizeof *reader->images);
    reader->locations = allocate_zeroed(2 * pprof->locations.count, sizeof *reader->locations);
    if (!reader->columns || !reader->images || !reader->locations)
        return false;
    for (size_t i = 0; i < pprof->sample_types.count; i++)
        reader->is_heap |= reader->columns[i].unit == UNIT_BYTES;
    for (size_t i = 0; i < pprof->mappings.count; i++)
        reader->images[i] = add_image(reader->load, &pprof->mappings.items[i]);
    /* By the format's custom, the first mapping is the program's. */
    const char *program = pprof->mappings.count ? path_base_name(pprof->mappings.items->path) : "";
    reader->program = profile_add_string(reader->load->profile, *program ? program : "process");
    return !reader->load->profile->failed;
}

static bool read_pprof(struct load *load, const struct input_files *files,
                       struct recording *recording, struct symd_error *error)
{
    AUTO_WHOLE_INPUT struct whole_input input = {0};
    CLEANUP(reader_free) struct reader reader = {.load = load};
    if (!sums_begin(load, recording, files->name, error) ||
        !whole_input_read(&input, files, PPROF_LARGEST, error) ||
        !pprof_parse(&reader.pprof, files->name, input.bytes, error))
        return false;
    if (!prepare(&reader))
        return fail_memory(error);
    struct cursor cursor = cursor_at(input.bytes, 0, false);
    for (struct protobuf_field field; !load->profile->failed && protobuf_next(&cursor, &field);) {
        recording->samples += field.number == SAMPLE;
        if (field.number == SAMPLE && !add_sample(&reader, protobuf_content(&field)) &&
            !load->profile->failed)
            return pprof_fail(&reader.pprof, "a sample does not fit the tables", error);
    }
    if (reader.negative_count)
        notify_warning(&load->notifier,
                       "%s: %" PRIu64 " samples are negative, as in a difference, and were left "
                       "out; give the two profiles to 'symd diff' instead",
                       files->name, reader.negative_count);
    load->profile->duration = add_saturating(load->profile->duration, reader.pprof.duration);
    return !load->profile->failed || fail_memory(error);
}

const struct input_format pprof_format = {
    .recognizes = is_pprof, .is_stream = is_always_stream, .read = read_pprof};
