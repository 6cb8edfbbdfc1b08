/* The rows of a few addresses. It leaves anything unusual to lines.c. */
#include "symd/dwarf/line_machine.h"
#include "symd/dwarf/line_parts.h"
#include "symd/dwarf/line_skipper.h"

/* Leaving out parts pays only in a long program with few addresses. Both are in its bytes. */
enum {
    LONG_PROGRAM = 4 << 10,
    LEAST_PER_SPOT = 256,
};

enum {
    WORTH_A_SKIPPER = 1 << 10
};

struct follower {
    struct decoding *decoding;
    const struct line_skipper *skipper; /* or NULL */
    struct spot *next;                  /* the first that the open sequence has not passed */
    struct spot *end;
    uint64_t watched; /* rows before this address change nothing but `last` */
    bool is_in_sequence;
    bool is_live;
    struct machine last;   /* row */
    uint64_t highest_file; /* in the open sequence */
};

static void watch(struct follower *follower)
{
    follower->watched = follower->is_live && follower->next < follower->end
                            ? follower->next->address + 1
                            : UINT64_MAX;
}

static void begin_sequence(struct follower *follower, uint64_t address)
{
    struct unit_code *code = follower->decoding->code;
    follower->is_in_sequence = true;
    follower->is_live = layout_is_code(follower->decoding->host->layout, address);
    follower->next = code->spots + spots_before(code->spots, code->spot_count, address);
}

/* Gives the last row to the spots before an address. */
static void pass_spots(struct follower *follower, uint64_t address)
{
    const struct machine *row = &follower->last;
    for (; follower->next < follower->end && follower->next->address < address; follower->next++) {
        struct spot *spot = follower->next;
        spot->position = (struct position){decoding_use_file(follower->decoding, row->file),
                                           row->line, row->column, row->discriminator};
        /* Of several sequences, the right one depends on the functions around them. */
        if (spot->row_distance != NO_ID || spot->address - row->address >= NO_ID)
            decoding_check(follower->decoding, unfit_for_sketch);
        spot->row_distance = (uint32_t)(spot->address - row->address);
    }
}

static void reach(struct follower *follower, uint64_t address)
{
    if (!follower->is_in_sequence)
        begin_sequence(follower, address);
    else if (follower->is_live && address < follower->last.address)
        decoding_check(follower->decoding, unfit_for_sketch);
    else if (follower->is_live)
        pass_spots(follower, address);
    watch(follower);
}

static ALWAYS_INLINE void follow_row(void *context, const struct machine *machine)
{
    struct follower *follower = context;
    if (unlikely(machine->address >= follower->watched ||
                 machine->address < follower->last.address))
        reach(follower, machine->address);
    follower->last = *machine;
    follower->highest_file = max_u64(follower->highest_file, machine->file);
}

static void ignore_jump(void *context, uint64_t address)
{
    (void)context, (void)address;
}

static void end_sequence(void *context, uint64_t address)
{
    struct follower *follower = context;
    reach(follower, address);
    /* A file that is not listed is the usual sign of a program that was read out of step. */
    if (follower->is_live)
        decoding_use_file(follower->decoding, follower->highest_file);
    follower->is_in_sequence = false;
    follower->watched = follower->highest_file = 0;
}

static ALWAYS_INLINE void skip_to_spot(void *context, struct cursor *program,
                                       struct machine *machine)
{
    struct follower *follower = context;
    if (!follower->skipper)
        return;
    struct bytes rest = {program->at, cursor_left(program)};
    cursor_skip(program,
                line_skipper_run(follower->skipper, rest, follower->watched, &follower->last));
    *machine = follower->last;
}

static void follow(struct decoding *decoding, const struct line_skipper *skipper,
                   struct cursor program)
{
    struct unit_code *code = decoding->code;
    struct follower follower = {decoding, skipper, .end = code->spots + code->spot_count};
    run_line_program(decoding, program,
                     (struct line_listener){follow_row, ignore_jump, end_sequence, skip_to_spot},
                     &follower);
    decoding_check(decoding, follower.is_in_sequence ? damaged_line_program : NULL);
}

/*
 * Follows the parts that may hold a spot, and empties them. Sequences overlap only where functions
 * were folded, and those start alike; so of the plain ones, only the nearest before a spot can.
 */
static void follow_nearest(struct decoding *decoding, const struct line_skipper *skipper,
                           line_parts *parts)
{
    const struct unit_code *code = decoding->code;
    AUTO_FREE uint64_t *nearest = allocate_zeroed(code->spot_count + 1, sizeof *nearest);
    if (!decoding_check_memory(decoding, nearest != NULL))
        return;
    vector_each(part, parts) {
        uint64_t *start = &nearest[spots_before(code->spots, code->spot_count, part->address)];
        *start = max_u64(*start, part->address);
    }
    vector_each(part, parts) {
        size_t spot = spots_before(code->spots, code->spot_count, part->address);
        bool is_nearest = spot < code->spot_count && part->address == nearest[spot];
        if (!part->is_plain || (is_nearest && part->address))
            follow(decoding, skipper, cursor_split(&part->program, cursor_left(&part->program)));
    }
}

static bool has_all_rows(const struct unit_code *code)
{
    for (size_t i = 0; i < code->spot_count; i++)
        if (code->spots[i].row_distance == NO_ID)
            return false;
    return true;
}

void sketch_lines(struct decoding *decoding)
{
    struct unit_code *code = decoding->code;
    const struct line_header *header = &decoding->line_header;
    for (size_t i = 0; i < code->spot_count; i++)
        code->spots[i].row_distance = NO_ID;
    AUTO_VECTOR line_parts parts = {0};
    size_t size = cursor_left(&header->program);
    struct line_skipper room;
    const struct line_skipper *skipper =
        size >= WORTH_A_SKIPPER && line_skipper_init(&room, header) ? &room : NULL;
    if (size < LONG_PROGRAM || size / LEAST_PER_SPOT < code->spot_count ||
        !line_parts_find(&parts, header)) {
        follow(decoding, skipper, header->program);
        return;
    }
    follow_nearest(decoding, skipper, &parts);
    /* That an address has no row takes the whole program to tell. */
    if (!has_all_rows(code))
        vector_each(part, &parts)
            follow(decoding, skipper, part->program);
}
