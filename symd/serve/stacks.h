/*
 * The operation "stacks". Addresses are sorted, so that each is looked up once and each mapping's
 * module is borrowed once. The whole reply is worked out first; it holds no module while it is
 * sent.
 */
#ifndef SERVE_STACKS_H
#define SERVE_STACKS_H

#include "symd/base/sort.h"
#include "symd/serve/frame_lists.h"
#include "symd/serve/request.h"

/* A zeroed one is ready. It keeps its memory from one request to the next. */
struct stacks_reply {
    struct frame_lists lists;
    keyed_list order;       /* (the address to look up, its place in the request) */
    address_vector offsets; /* the distinct ones of one mapping */
    VECTOR(uint32_t) found; /* for each, its chain in the memo */
    address_vector unknown; /* those that have to be looked up */
    struct text chains;     /* the positions of each address's frames, as JSON */
    VECTOR(struct chain_span {
        uint32_t start;
        uint32_t length;
    })
    spans;              /* in `chains`, for each place in the request */
    struct text errors; /* the items of that list */

    enum stacks_part {
        PART_STRINGS,
        PART_FRAMES,
        PART_STACKS
    } part;
    size_t written; /* bytes of the part, or else its stacks */
};

/* A mapping whose module cannot be had is no failure: it is among the reply's "errors". */
bool stacks_answer(struct stacks_reply *reply, struct service *service,
                   const struct request *request, struct symd_results *results,
                   struct symd_error *error);

/* Adds a piece of the reply's members, and tells whether more follow. */
bool stacks_write(struct stacks_reply *reply, const struct request *request,
                  struct json_writer *json);

void stacks_reply_free(struct stacks_reply *reply);

#endif
