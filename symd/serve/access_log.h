/* One line of JSON for each request. Any thread may write to it. */
#ifndef SERVE_ACCESS_LOG_H
#define SERVE_ACCESS_LOG_H

#include "symd/base/build_id.h"
#include "symd/base/error.h"
#include "symd/serve/tally.h"

/* Set `path`, which is "-" for standard error or NULL for no log, and zero the rest. */
struct access_log {
    const char *path;
    bool is_open;
    int descriptor;
};

/* Again, after the file has been moved away, it starts a new one. */
bool access_log_open(struct access_log *log, struct symd_error *error);
void access_log_close(struct access_log *log);

/* What is NULL or 0 is left out, except for the bytes sent. */
struct access {
    enum work work;
    uint64_t nanoseconds;
    const char *client;
    const char *method;
    const char *path;
    unsigned status;
    unsigned token_line;
    struct build_id build_id;
    uint64_t addresses;
    uint64_t bytes_in;
    uint64_t bytes_out;
    enum symd_status error;
    bool was_cut; /* the connection ended first */
};

void access_log_write(const struct access_log *log, const struct access *access);

#endif
