/* The `perf record` command: which flags serve a request, and which of them this machine allows. */
#ifndef CLI_RECORD_PERF_COMMAND_H
#define CLI_RECORD_PERF_COMMAND_H

#include "symd/base/vector.h"

typedef VECTOR(const char *) word_list;

/* What the user's own flags decide, and ours must therefore leave alone. */
enum perf_topic {
    TOPIC_EVENT = 1 << 0,
    TOPIC_RATE = 1 << 1,
    TOPIC_STACKS = 1 << 2,
    TOPIC_BUFFER = 1 << 3,
    TOPIC_CLOCK = 1 << 4,
    TOPIC_COMPRESSION = 1 << 5,
};

/* It borrows everything. */
struct perf_request {
    const char *output;
    const char *pids;     /* as perf takes them, or NULL */
    char *const *command; /* ends with NULL, perhaps at once */
    word_list flags;      /* the user's */
    unsigned decided;     /* enum perf_topic */
    bool wants_waits;
    bool has_frame_pointers;
};

/* It must stay where it is. */
struct perf_command {
    word_list words; /* ends with NULL */
    char buffer_size[24];
};

/* Tries perf out on an empty command. False, after a message with the fix, if it cannot record. */
bool perf_command_choose(struct perf_command *command, const struct perf_request *request);
void perf_command_free(struct perf_command *command);

#endif
