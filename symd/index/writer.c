#include "symd/index/writer.h"

#include "symd/index/flatten.h"

#include <base/crc32c.h>

#define LARGEST_CODE ((uint64_t)4 << 30)
#define BYTES_OF(vector) \
    ((struct bytes){(const uint8_t *)(vector).items, (vector).count * sizeof *(vector).items})

static uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static void *assemble(struct index_header *header, const struct bytes parts[TABLE_COUNT])
{
    uint64_t end = sizeof *header;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        header->tables[i] =
            (struct index_extent){round_up(end, INDEX_TABLE_ALIGNMENT), parts[i].size};
        end = header->tables[i].offset + parts[i].size;
    }
    size_t page_count = round_up(end, INDEX_PAGE_SIZE) / INDEX_PAGE_SIZE;
    header->file_size = page_count * (INDEX_PAGE_SIZE + sizeof(uint32_t));
    uint8_t *image = calloc(1, header->file_size);
    if (!image)
        return NULL;
    memcpy(image, header, sizeof *header);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        if (parts[i].size)
            memcpy(image + header->tables[i].offset, parts[i].data, parts[i].size);
    for (size_t page = 0; page < page_count; page++) {
        uint32_t checksum = crc32c(image + page * INDEX_PAGE_SIZE, INDEX_PAGE_SIZE);
        memcpy(image + page_count * INDEX_PAGE_SIZE + page * sizeof checksum, &checksum,
               sizeof checksum);
    }
    return image;
}

bool index_write(struct decoder *decoder, const struct build_id *id, const char *name, void **image,
                 size_t *size, struct symd_error *error)
{
    uint64_t code_size = 0;
    vector_each(region, &decoder->layout.regions)
        code_size += region->is_code ? region->end - region->start : 0;
    if (code_size > LARGEST_CODE)
        return fail(
            error, SYMD_ERROR_LIMIT,
            "%s: has more than the 4 GiB of code that an index can hold; lookups work without one",
            name);

    CLEANUP(index_tables_free) struct index_tables tables = {0};
    if (!index_flatten(&tables, decoder))
        return fail(
            error, SYMD_ERROR_LIMIT,
            "%s: its index outgrew the memory, or 4 GiB for one table; lookups work without one",
            name);
    const struct bytes parts[TABLE_COUNT] = {
        [TABLE_REGIONS] = BYTES_OF(tables.regions),
        [TABLE_SEGMENTS] = BYTES_OF(decoder->layout.segments),
        [TABLE_DIRECTORY] = BYTES_OF(tables.directory),
        [TABLE_KEYS] = BYTES_OF(tables.keys),
        [TABLE_ROWS] = BYTES_OF(tables.rows),
        [TABLE_CALLERS] = BYTES_OF(tables.callers),
        [TABLE_FRAMES] = BYTES_OF(tables.frames.bytes),
        [TABLE_ROUTINES] = BYTES_OF(tables.routines.bytes),
        [TABLE_SYMBOLS] = BYTES_OF(tables.symbols),
        [TABLE_STRINGS] = BYTES_OF(tables.strings.bytes),
    };
    struct index_header header = {
        .magic = INDEX_MAGIC,
        .version = INDEX_VERSION,
        .holdings = decoder_inputs_holdings(&decoder->inputs),
        .symbol_table_size = elf_symbol_table_size(decoder->inputs.symbols),
        .address_size = decoder->layout.address_size,
        .build_id = *id,
    };
    *image = assemble(&header, parts);
    *size = header.file_size;
    return *image || fail_memory(error);
}
