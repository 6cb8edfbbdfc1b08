/*
 * Finds a symbol the room that it needs. Nearly all fit in a workspace on the caller's stack. A
 * long one is tried again with a workspace on the heap, and a deep one on a stack of its own.
 */
#include "itanium.h"

#include "parser.h"
#include "printer.h"

#include <pthread.h>
#include <signal.h>
#include <symd/demangle.h>

enum {
    /* A name may be this long, and take this many steps to print: a base, and a share per byte. */
    BASE_BUDGET = 1 << 20,
    BUDGET_PER_BYTE = 32,

    /* Depths count calls of descend() or enter(). A level of nesting takes at most four. */
    SHALLOW_DEPTH = 128,
    MAX_DEPTH = 8192,
    DEEP_STACK_SIZE = MAX_DEPTH * 4096, /* ample even for a sanitizer's frames; little is touched */

    SMALL_NODES = 512,
    SMALL_LIST = 192,
    NODES_PER_BYTE = 3, /* the most that any production makes: C, with its two pieces of text */
};

struct job {
    const char *symbol;
    size_t length;
    unsigned flags;
    char *out;
    size_t capacity;
    unsigned depth;
    size_t needed;
    enum outcome outcome;
};

struct tree_room {
    struct node *nodes;
    size_t node_count;
    struct node **lists; /* three, each of `list_capacity` */
    uint32_t list_capacity;
};

static enum outcome print(struct job *job, struct node *tree)
{
    size_t budget = BASE_BUDGET + BUDGET_PER_BYTE * job->length;
    struct printer printer = {
        .out = job->out,
        .capacity = job->capacity,
        .length_limit = budget,
        .steps_left = budget,
        .depth_left = job->depth,
        .llvm = job->flags & SYMD_DEMANGLE_LLVM,
        .brief = job->flags & SYMD_DEMANGLE_SHORT,
        .verbose = (job->flags & (SYMD_DEMANGLE_HASH | SYMD_DEMANGLE_LLVM | SYMD_DEMANGLE_SHORT)) ==
                   SYMD_DEMANGLE_HASH,
    };
    print_node(&printer, tree);
    step(&printer); /* the last piece may have passed the limit */
    job->needed = printer.length;
    return printer.outcome;
}

static enum outcome parse_and_print(struct job *job, const struct tree_room *room,
                                    unsigned readings, unsigned *readings_met)
{
    size_t list = room->list_capacity;
    struct parser parser = {
        .input = cursor_at((struct bytes){(const uint8_t *)job->symbol, job->length}, 0, false),
        .next_node = room->nodes,
        .nodes_end = room->nodes + room->node_count,
        .substitutions = {.items = room->lists, .capacity = room->list_capacity},
        .pending = {.items = room->lists + list, .capacity = room->list_capacity},
        .listed = {.items = room->lists + 2 * list, .capacity = room->list_capacity},
        .depth_left = job->depth,
        .flags = job->flags,
        .readings = readings,
    };
    struct node *tree = itanium_parse_symbol(&parser);
    *readings_met |= parser.readings_met;
    return parser.outcome == OUTCOME_DONE ? print(job, tree) : parser.outcome;
}

/* Starts with the readings of the tool that we spell like, then varies those that were met. */
static enum outcome try_readings(struct job *job, const struct tree_room *room)
{
    unsigned preferred = job->flags & SYMD_DEMANGLE_LLVM ? 0 : READING_SCOPES_SUBSTITUTE;
    unsigned met = 0;
    enum outcome outcome = OUTCOME_REFUSED;
    for (unsigned varied = 0; varied <= met && outcome == OUTCOME_REFUSED; varied++) {
        if (!(varied & ~met))
            outcome = parse_and_print(job, room, preferred ^ varied, &met);
    }
    return outcome;
}

static enum outcome run_in_small_workspace(struct job *job)
{
    struct node nodes[SMALL_NODES];
    struct node *lists[3 * SMALL_LIST];
    return try_readings(job, &(struct tree_room){nodes, SMALL_NODES, lists, SMALL_LIST});
}

/* Sized for the worst case. The pages that a symbol does not need are never touched. */
static enum outcome run_in_large_workspace(struct job *job)
{
    struct tree_room room = {.node_count = NODES_PER_BYTE * job->length,
                             .list_capacity = (uint32_t)job->length};
    room.nodes = malloc(room.node_count * sizeof *room.nodes);
    room.lists = malloc(3 * job->length * sizeof *room.lists);
    enum outcome outcome = room.nodes && room.lists ? try_readings(job, &room) : OUTCOME_REFUSED;
    free(room.nodes);
    free(room.lists);
    return outcome;
}

static void *run_deep_job(void *argument)
{
    struct job *job = argument;
    job->depth = MAX_DEPTH;
    job->outcome = run_in_large_workspace(job);
    return NULL;
}

/*
 * A thread is the one portable way to get a larger stack. The caller waits for it, so it runs as a
 * plain call would: it takes none of the program's signals, and cannot be abandoned halfway.
 */
static void run_on_large_stack(struct job *job)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    int cancel_state;
    sigset_t all_signals;
    sigset_t old_mask;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &old_mask);

    pthread_t thread;
    bool started = pthread_attr_setstacksize(&attributes, DEEP_STACK_SIZE) == 0 &&
                   pthread_create(&thread, &attributes, run_deep_job, job) == 0;
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    if (started)
        pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_attr_destroy(&attributes);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): `out` is written through the job */
bool symd_itanium_demangle(const char *symbol, size_t length, unsigned flags, char *out,
                           size_t capacity, size_t *needed)
{
    if (length == 0 || length > SYMD_DEMANGLE_MAX_LENGTH)
        return false;
    struct job job = {symbol, length, flags, out, capacity, .depth = SHALLOW_DEPTH};
    job.outcome = run_in_small_workspace(&job);
    if (job.outcome == OUTCOME_OUT_OF_NODES)
        job.outcome = run_in_large_workspace(&job);
    if (job.outcome == OUTCOME_TOO_DEEP)
        run_on_large_stack(&job);
    *needed = job.needed;
    return job.outcome == OUTCOME_DONE;
}
