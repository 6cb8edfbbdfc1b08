#include "symd/resolve/file_fit.h"

#include "symd/core/module.h"
#include "symd/core/provenance.h"
#include "symd/resolve/tables.h"
#include "symd/slide/code.h"

enum {
    SMALLEST_PAGE = 4 << 10,
    LARGEST_PAGE = 64 << 10,
    MOST_CALLS_TRIED = 64,
    FUNCTION_ALIGNMENT = 16,
};

struct code_segments {
    struct segment first;
    struct segment last;
    unsigned count;
    uint64_t end_of_module;
    bool has_offsets; /* a debug file's are not the program's */
};

static void add_segment(struct code_segments *code, struct segment segment)
{
    code->first = code->count++ ? code->first : segment;
    code->last = segment;
}

static bool holds_code(const struct layout *layout, const struct segment *segment)
{
    vector_each(region, &layout->regions)
        if (region->is_code && region->start - segment->address < segment->size)
            return true;
    return false;
}

static struct code_segments list_code_segments(struct symd_module *file)
{
    struct code_segments code = {0};
    struct answerer answerer;
    if (!module_answerer(file, &answerer, NULL) || !answerer.layout->regions.count)
        return code;
    const struct layout *layout = answerer.layout;
    code.end_of_module = vector_last(&layout->regions)->end;
    code.has_offsets = layout->segments.count;
    vector_each(segment, &layout->segments)
        if (holds_code(layout, segment))
            add_segment(&code, *segment);
    const struct debug_files *files = code.has_offsets ? NULL : module_files(file);
    const struct elf_file *debug = files ? debug_files_debuginfo(files) : NULL;
    if (debug)
        vector_each(header, &debug->program_headers)
            if (header->p_type == PT_LOAD && (header->p_flags & PF_X))
                add_segment(&code, (struct segment){0, header->p_memsz, header->p_vaddr});
    return code;
}

/* The shape, if pages have this size. `*bias` is set where the file's offsets do not serve. */
static enum shape shape_in_pages(const struct image *image, const struct code_segments *code,
                                 uint64_t page, uint64_t *bias)
{
    const struct segment *first = &code->first, *last = &code->last;
    uint64_t low = image->lowest_offset, size = image->extent - low;
    uint64_t address = first->address & -page, offset = first->offset & -page;
    /* A loader reserves room for the whole module with its first segment. */
    bool is_whole = !low && !offset && size == ((code->end_of_module + page - 1) & -page) - address;
    bool has_size = size == ((last->address + last->size + page - 1) & -page) - address;
    if (!code->has_offsets) {
        *bias = address - low;
        return code->count <= 2 && (has_size || is_whole) ? SHAPE_EXACT : SHAPE_OUTSIDE;
    }
    uint64_t end = (last->offset + last->size + page - 1) & -page;
    if (is_whole || (low == offset && image->extent == end))
        return SHAPE_EXACT;
    if (low >= offset && image->extent <= end)
        return SHAPE_INSIDE;
    if (code->count == 1 && has_size) {
        *bias = offset - low;
        return SHAPE_MOVED;
    }
    /* An old program may ask that whatever it can read be executable. */
    return !low && image->extent >= end ? SHAPE_INSIDE : SHAPE_OUTSIDE;
}

struct file_fit fit_mapping(const struct image *image, struct symd_module *file)
{
    const struct file_fit unknown = {.placement.is_file_offset =
                                         !image->identity.has_elf_addresses};
    if (image->identity.has_elf_addresses || image->identity.kind != IMAGE_FILE ||
        image->lowest_offset >= image->extent)
        return unknown;
    struct code_segments code = list_code_segments(file);
    struct file_fit best = unknown;
    uint64_t boundaries = image->base | image->lowest_offset | image->extent;
    for (uint64_t page = SMALLEST_PAGE;
         code.count && page <= LARGEST_PAGE && boundaries % page == 0; page *= 4) {
        uint64_t bias = 0;
        enum shape shape = shape_in_pages(image, &code, page, &bias);
        if (shape == SHAPE_OUTSIDE)
            best.shape = best.shape ?: shape;
        else if (shape == best.shape && bias != best.placement.bias)
            return unknown;
        else if (!best.shape || shape < best.shape)
            best = (struct file_fit){shape, .placement = {code.has_offsets, .bias = bias}};
    }
    return best;
}

static void try_call(struct file_fit *fit, const struct layout *layout, const struct code *code,
                     uint64_t offset)
{
    uint64_t call = offset + fit->placement.bias - 1;
    bool is_loaded =
        !fit->placement.is_file_offset || layout_address_of_offset(layout, call, &call);
    /* A broken chain meets pointers to functions, and Go's stacks end one byte into one. */
    bool may_start_function = offset % FUNCTION_ALIGNMENT <= 1;
    if (is_loaded && code_follows_call(code, call + 1))
        fit->calls++;
    else if (!is_loaded || (!may_start_function && !code_returns_from_signal(code, call + 1)))
        fit->misses++;
}

struct file_fit fit_file(struct resolver *resolver, const struct image *image,
                         struct symd_module *file)
{
    struct file_fit fit = fit_mapping(image, file);
    const struct id_map *returns = &image->locations[LOCATION_RETURN_ADDRESS];
    AUTO_ELF struct elf_file *executable =
        returns->capacity ? open_executable(resolver, file) : NULL;
    CLEANUP(code_free) struct code code = {0};
    struct answerer answerer;
    if (!executable || !code_init(&code, executable) || !module_answerer(file, &answerer, NULL))
        return fit;
    for (size_t i = 0; i < returns->capacity && fit.calls + fit.misses < MOST_CALLS_TRIED; i++) {
        if (!returns->slots[i].key)
            continue;
        const struct profile_location *location =
            &resolver->profile->locations.items[returns->slots[i].id];
        if (location->is_return_address)
            try_call(&fit, answerer.layout, &code, location->offset);
    }
    return fit;
}
