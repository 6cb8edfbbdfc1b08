#include "symd/index/writer.h"

#include "symd/base/crc32c.h"
#include "symd/index/flatten.h"

#define LARGEST_CODE ((uint64_t)4 << 30)
#define BYTES_OF(vector) \
    ((struct bytes){(const uint8_t *)(vector).items, (vector).count * sizeof *(vector).items})

/* One table's bytes, which come in up to two pieces. */
struct part {
    struct bytes head;
    struct bytes tail;
    uint64_t record_count;
};

static struct part packed_part(const struct packer *packer)
{
    return (struct part){BYTES_OF(packer->groups), BYTES_OF(packer->bits), packer->count};
}

static uint8_t *put(uint8_t *out, struct bytes bytes)
{
    return bytes.size ? mempcpy(out, bytes.data, bytes.size) : out;
}

static void *assemble(struct index_header *header, const struct part parts[TABLE_COUNT])
{
    uint64_t end = sizeof *header;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        uint64_t size = parts[i].head.size + parts[i].tail.size;
        header->tables[i] = (struct index_extent){round_up(end, INDEX_TABLE_ALIGNMENT), size,
                                                  parts[i].record_count};
        end = header->tables[i].offset + size;
    }
    size_t page_count = divide_up(end, INDEX_PAGE_SIZE);
    header->file_size = page_count * (INDEX_PAGE_SIZE + sizeof(uint32_t));
    uint8_t *image = calloc(1, header->file_size);
    if (!image)
        return NULL;
    memcpy(image, header, sizeof *header);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        put(put(image + header->tables[i].offset, parts[i].head), parts[i].tail);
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
    const struct part parts[TABLE_COUNT] = {
        [TABLE_REGIONS] = {.head = BYTES_OF(tables.regions)},
        [TABLE_SEGMENTS] = {.head = BYTES_OF(decoder->layout.segments)},
        [TABLE_DIRECTORY] = {.head = BYTES_OF(tables.directory)},
        [TABLE_KEYS] = {.head = BYTES_OF(tables.keys)},
        [TABLE_ROWS] = packed_part(&tables.rows),
        [TABLE_SCOPES] = packed_part(&tables.scopes),
        [TABLE_ROUTINES] = {.head = BYTES_OF(tables.routines.bytes)},
        [TABLE_SYMBOLS] = packed_part(&tables.symbols),
        [TABLE_SYMBOL_ADDRESSES] = {.head = BYTES_OF(tables.symbol_addresses)},
        [TABLE_STRINGS] = {.head = BYTES_OF(tables.strings.bytes)},
    };
    struct index_header header = {
        .version = INDEX_VERSION,
        .holdings = decoder_inputs_holdings(&decoder->inputs),
        .symbol_table_size = elf_symbol_table_size(decoder->inputs.symbols),
        .traits = decoder->layout.address_size | TRAIT_SCOPED_NAMES |
                  (decoder->layout.has_mode_bit ? TRAIT_MODE_BIT : 0U) |
                  (tables.scopes.is_even ? TRAIT_EVEN_SCOPES : 0U),
        .build_id = *id,
    };
    memcpy(header.magic, INDEX_MAGIC, sizeof header.magic);
    *image = assemble(&header, parts);
    *size = header.file_size;
    return *image || fail_memory(error);
}
