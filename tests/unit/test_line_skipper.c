/* Wherever the skipper stops, the line machine has made the very same row. */
#include "symd/dwarf/line_skipper.h"

#include "unit.h"

enum {
    FILE_COUNT = 100,
    STEP_COUNT = 600,
};

/* Of the standard opcodes, and of some that a later version might add. */
static const uint8_t operand_counts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 2, 0, 1};

struct rows {
    const uint8_t *start;
    VECTOR(struct made_row {
        struct machine machine;
        size_t end; /* in the program */
    })
    made;
};

static void put_leb(struct text *program, int64_t value, bool is_signed)
{
    for (bool is_last = false; !is_last; value >>= 7) {
        is_last = is_signed ? value >= -64 && value < 64 : value < 128;
        text_char(program, (char)((value & 0x7f) | (is_last ? 0 : 0x80)));
    }
}

static void put_step(struct text *program, const struct line_header *header, bool may_be_odd,
                     uint64_t *seed)
{
    bool is_odd = may_be_odd && random_below(seed, 12) == 0;
    unsigned base = header->first_special_opcode;
    unsigned opcode = (unsigned)random_below(seed, is_odd ? base : DW_LNS_fixed_advance_pc + 3);
    if (!is_odd && opcode >= DW_LNS_fixed_advance_pc)
        opcode = base + (unsigned)random_below(seed, 256 - base);
    text_char(program, (char)opcode);
    if (opcode == 0) {
        text_char(program, is_odd ? 3 : 2);
        text_char(program, DW_LNE_set_discriminator);
        put_leb(program, (int64_t)random_below(seed, 128) + (is_odd ? 128 : 0), false);
    } else if (opcode == DW_LNS_advance_line) {
        int64_t span = is_odd ? 1 << 20 : 1 << (7 + 7 * random_below(seed, 2));
        put_leb(program, (int64_t)random_below(seed, (uint64_t)span) - span / 2, true);
    } else if (opcode == DW_LNS_fixed_advance_pc) {
        text_append(program, &(uint64_t){random_next(seed)}, 2);
    } else if (opcode < base) {
        for (unsigned i = 0; i < operand_counts[opcode - 1]; i++)
            put_leb(program, (int64_t)random_below(seed, is_odd ? 300 : FILE_COUNT), false);
    }
}

static void ignore_row(void *context, const struct machine *machine)
{
    (void)context, (void)machine;
}

static void ignore_address(void *context, uint64_t address)
{
    (void)context, (void)address;
}

static void note_row(void *context, struct cursor *program, struct machine *machine)
{
    struct rows *rows = context;
    assert_true(vector_push(&rows->made, {*machine, (size_t)(program->at - rows->start)}));
}

static struct rows rows_of(const struct line_header *header, struct bytes program)
{
    struct decoding decoding = {.line_header = *header};
    struct rows rows = {.start = program.data};
    run_line_program(&decoding, cursor_at(program, 0, false),
                     (struct line_listener){ignore_row, ignore_address, ignore_address, note_row},
                     &rows);
    assert_null(decoding.problem);
    return rows;
}

/* Gives the number of the row at which the skipper stopped. */
static size_t skip_from(const struct line_header *header, struct bytes program,
                        const struct rows *rows, size_t first, uint64_t limit)
{
    static struct line_skipper skipper;
    assert_true(line_skipper_init(&skipper, header));
    const struct made_row *made = rows->made.items;
    struct machine row = made[first].machine;
    size_t end = made[first].end, last = first;
    end += line_skipper_run(&skipper, (struct bytes){program.data + end, program.size - end}, limit,
                            &row);
    while (last + 1 < rows->made.count && made[last].end < end) {
        uint64_t file = made[++last].machine.file;
        assert_true(file < FILE_COUNT || file == made[first].machine.file);
        assert_true(made[last].machine.address < limit);
    }
    assert_int_equal(end, made[last].end);
    assert_int_equal(row.address, made[last].machine.address);
    assert_int_equal(row.file, made[last].machine.file);
    assert_int_equal(row.line, made[last].machine.line);
    assert_int_equal(row.column, made[last].machine.column);
    assert_int_equal(row.discriminator, made[last].machine.discriminator);
    return last;
}

static struct line_header usual_header(void)
{
    return (struct line_header){.operand_counts = {operand_counts, sizeof operand_counts},
                                .instruction_size = 1,
                                .line_base = -5,
                                .line_range = 14,
                                .first_special_opcode = 13,
                                .files.count = FILE_COUNT};
}

TEST(any_program_under_any_header)
{
    uint64_t seed = 1;
    size_t skipped = 0;
    for (unsigned round = 0; round < 200; round++) {
        struct line_header header = usual_header();
        header.instruction_size = (uint8_t)(round % 8 ? 1 << round % 3 : 255);
        header.line_base = (int8_t)random_next(&seed);
        header.line_range = (uint8_t)(1 + random_below(&seed, 255));
        header.first_special_opcode = (uint8_t)(10 + random_below(&seed, 8));
        AUTO_TEXT struct text text = {0};
        for (unsigned i = 0; i < STEP_COUNT; i++)
            put_step(&text, &header, true, &seed);
        struct bytes program = {(uint8_t *)text.data, text.length};
        struct rows rows = rows_of(&header, program);
        for (size_t first = 0; first < rows.made.count; first += 5) {
            uint64_t reach = random_below(&seed, UINT64_C(1) << random_below(&seed, 16));
            skipped += skip_from(&header, program, &rows, first,
                                 rows.made.items[first].machine.address + reach) -
                       first;
        }
        vector_free(&rows.made);
    }
    assert_true(skipped > 10000);
}

TEST(a_usual_program_is_skipped_right_up_to_the_limit)
{
    uint64_t seed = 2;
    struct line_header header = usual_header();
    AUTO_TEXT struct text text = {0};
    for (unsigned i = 0; i < STEP_COUNT; i++) {
        put_step(&text, &header, false, &seed);
        text_char(&text, (char)(header.first_special_opcode + header.line_range));
    }
    struct bytes program = {(uint8_t *)text.data, text.length};
    struct rows rows = rows_of(&header, program);
    for (size_t last = 0; last + 1 < rows.made.count; last++)
        if (rows.made.items[last + 1].machine.address > rows.made.items[last].machine.address)
            assert_int_equal(
                skip_from(&header, program, &rows, 0, rows.made.items[last].machine.address + 1),
                last);
    vector_free(&rows.made);
}

TEST(the_longest_steps_of_lines_do_not_spill)
{
    struct line_header header = usual_header();
    for (int64_t step = -8192; step < 8192; step += 2 * 8192 - 1) {
        AUTO_TEXT struct text text = {0};
        for (unsigned i = 0; i < 3 * 84; i++) {
            text_string(&text, i % 84 ? "\3" : "\1\3");
            put_leb(&text, step, true);
        }
        struct bytes program = {(uint8_t *)text.data, text.length};
        struct rows rows = rows_of(&header, program);
        assert_int_equal(skip_from(&header, program, &rows, 0, 1), 2);
        vector_free(&rows.made);
    }
}

TEST(a_header_that_takes_standard_opcodes_for_rows_is_refused)
{
    static struct line_skipper skipper;
    struct line_header header = usual_header();
    header.first_special_opcode = DW_LNS_fixed_advance_pc;
    assert_false(line_skipper_init(&skipper, &header));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_program_under_any_header),
        cmocka_unit_test(a_usual_program_is_skipped_right_up_to_the_limit),
        cmocka_unit_test(the_longest_steps_of_lines_do_not_spill),
        cmocka_unit_test(a_header_that_takes_standard_opcodes_for_rows_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
