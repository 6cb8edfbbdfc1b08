/* The rows of a few addresses. It leaves anything unusual to lines.c. */
#include "symd/dwarf/line_machine.h"

struct follower {
    struct decoding *decoding;
    struct spot *next; /* the first that the open sequence has not passed */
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
    follower->next = code->spots;
    if (address)
        follower->next +=
            count_up_to(code->spots, code->spot_count, sizeof *code->spots, address - 1);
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

void sketch_lines(struct decoding *decoding)
{
    struct unit_code *code = decoding->code;
    struct follower follower = {.decoding = decoding, .end = code->spots + code->spot_count};
    for (size_t i = 0; i < code->spot_count; i++)
        code->spots[i].row_distance = NO_ID;
    run_line_program(decoding, (struct line_listener){follow_row, ignore_jump, end_sequence},
                     &follower);
    decoding_check(decoding, follower.is_in_sequence ? damaged_line_program : NULL);
}
