#include "symd/go/format.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Places in the lists that end a function's record. */
enum {
    COLUMN_OF_INLINED_CALLS = 2,
    DATA_OF_INLINED_CALLS = 3
};

bool go_header_read(struct go_header *header, const struct elf_file *file, struct bytes table)
{
    struct cursor cursor = elf_file_cursor(file, table);
    uint32_t magic = cursor_u32(&cursor);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&cursor) != 0)
        return false;
    *header =
        (struct go_header){.big_endian = file->big_endian, .has_first_lines = magic == MAGIC_1_20};
    header->instruction_size = cursor_u8(&cursor);
    unsigned word = file->address_size;
    if (cursor_u8(&cursor) != word || !header->instruction_size)
        return false;
    header->function_count = (uint32_t)cursor_uint(&cursor, word);
    cursor_skip(&cursor, UINT64_C(2) * word); /* the count of files, and an address that may be 0 */

    struct bytes *parts[] = {&header->names, &header->files_by_unit, &header->files, &header->steps,
                             &header->functions};
    uint64_t start = header->names_offset = cursor_uint(&cursor, word);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint64_t end = i + 1 < COUNT_OF(parts) ? cursor_uint(&cursor, word) : table.size;
        struct cursor part = cursor_at(table, start, false);
        *parts[i] = cursor_bytes(&part, end - start);
        cursor.overrun |= part.overrun;
        start = end;
    }
    header->names = string_table(header->names);
    header->files = string_table(header->files);
    return !cursor.overrun && header->function_count < header->functions.size / 8;
}

uint32_t go_function_start(const struct go_header *header, uint32_t index)
{
    struct cursor cursor = cursor_at(header->functions, index * UINT64_C(8), header->big_endian);
    return cursor_u32(&cursor);
}

/* NULL unless a name starts there. */
static const char *name_at(const struct go_header *header, uint32_t offset)
{
    const char *name = string_at(header->names, offset);
    return name && *name && (offset == 0 || !name[-1]) ? name : NULL;
}

/* Passes a list of numbers, and gives one of them. */
static uint32_t pick(struct cursor *cursor, uint32_t count, uint32_t index, uint32_t otherwise)
{
    struct cursor list = cursor_split(cursor, count * UINT64_C(4));
    return index < count && cursor_skip(&list, index * UINT64_C(4)) ? cursor_u32(&list) : otherwise;
}

bool go_function_read(struct go_function *function, const struct go_header *header, uint32_t index)
{
    struct cursor entry = cursor_at(header->functions, index * UINT64_C(8), header->big_endian);
    function->start = cursor_u32(&entry);
    struct cursor cursor = cursor_at(header->functions, cursor_u32(&entry), header->big_endian);
    function->end = cursor_u32(&entry);

    bool starts_agree = cursor_u32(&cursor) == function->start;
    function->name = name_at(header, cursor_u32(&cursor));
    cursor_skip(&cursor, 8); /* the size of its arguments, and where deferred calls return */
    function->columns[GO_FRAME_SIZE] = cursor_u32(&cursor);
    function->columns[GO_FILE] = cursor_u32(&cursor);
    function->columns[GO_LINE] = cursor_u32(&cursor);
    uint32_t column_count = cursor_u32(&cursor);
    function->first_file = cursor_u32(&cursor);
    function->first_line = header->has_first_lines ? cursor_u32(&cursor) : 0;
    cursor_skip(&cursor, 3); /* flags */
    uint8_t data_count = cursor_u8(&cursor);
    function->columns[GO_INLINED_CALL] = pick(&cursor, column_count, COLUMN_OF_INLINED_CALLS, 0);
    function->inlined_calls = pick(&cursor, data_count, DATA_OF_INLINED_CALLS, UINT32_MAX);
    return !cursor.overrun && starts_agree && function->name && function->start <= function->end;
}

const char *go_file_name(const struct go_header *header, const struct go_function *function,
                         int32_t file)
{
    uint64_t number = (uint64_t)function->first_file + (uint32_t)file;
    struct cursor cursor = cursor_at(header->files_by_unit, number * 4, header->big_endian);
    const char *name = string_at(header->files, cursor_u32(&cursor));
    return cursor.overrun || (name && !*name) ? NULL : name;
}

struct go_steps go_steps_start(const struct go_header *header, uint32_t column)
{
    return (struct go_steps){cursor_at(header->steps, column ? column : header->steps.size, false),
                             header->instruction_size, .value = -1};
}

bool go_steps_next(struct go_steps *steps)
{
    /* The change has its sign in the lowest bit. Only the first may be none. */
    uint32_t change = (uint32_t)cursor_uleb(&steps->cursor);
    if (change == 0 && steps->end)
        return false;
    steps->value = (int32_t)((uint32_t)steps->value + (-(change & 1) ^ change >> 1));
    uint64_t length = (uint32_t)cursor_uleb(&steps->cursor);
    steps->end += length * steps->instruction_size;
    return length != 0;
}

bool go_inlined_call_read(struct go_inlined_call *call, const struct go_header *header,
                          struct bytes data, const struct go_function *function, uint32_t index)
{
    uint64_t size = header->has_first_lines ? 16 : 20;
    uint64_t name_offset = header->has_first_lines ? 4 : 12;
    struct cursor cursor =
        cursor_at(data, function->inlined_calls + index * size + name_offset, header->big_endian);
    call->name = name_at(header, cursor_u32(&cursor));
    call->place = cursor_u32(&cursor);
    call->first_line = header->has_first_lines ? cursor_u32(&cursor) : 0;
    return !cursor.overrun && call->name && call->place < function->end - function->start;
}
