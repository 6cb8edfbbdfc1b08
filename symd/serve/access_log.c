#include "symd/serve/access_log.h"

#include "symd/base/file.h"
#include "symd/base/json.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

bool access_log_open(struct access_log *log, struct symd_error *error)
{
    if (!log->path)
        return true;
    int fresh = strcmp(log->path, "-") == 0
                    ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)
                    : open(log->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0640);
    if (fresh < 0)
        return fail_errno(error, "open", log->path);
    if (log->is_open) { /* under the same number, which other threads are writing to */
        dup3(fresh, log->descriptor, O_CLOEXEC);
        close(fresh);
    } else {
        *log = (struct access_log){log->path, true, fresh};
    }
    return true;
}

void access_log_close(struct access_log *log)
{
    if (log->is_open)
        close(log->descriptor);
    log->is_open = false;
}

static void put_if_known(struct json_writer *json, const char *key, const char *value)
{
    if (value)
        json_put_string(json, key, value);
}

static void put_if_any(struct json_writer *json, const char *key, uint64_t value)
{
    if (value)
        json_put_number(json, key, value);
}

void access_log_write(const struct access_log *log, const struct access *access)
{
    if (!log->is_open)
        return;
    AUTO_TEXT struct text line = {0};
    struct json_writer json = {.out = &line};
    json_begin_object(&json, NULL);
    json_put_time(&json, "time", time(NULL));
    json_put_string(&json, "kind", work_name(access->work));
    put_if_known(&json, "client", access->client);
    put_if_known(&json, "method", access->method);
    put_if_known(&json, "path", access->path);
    put_if_any(&json, "status", access->status);
    put_if_any(&json, "token_line", access->token_line);
    if (access->build_id.size)
        json_put_string(&json, "build_id", build_id_format(&access->build_id).hex);
    put_if_any(&json, "addresses", access->addresses);
    put_if_any(&json, "bytes_in", access->bytes_in);
    json_put_number(&json, "bytes_out", access->bytes_out);
    json_put_real(&json, "milliseconds", (double)access->nanoseconds / 1e6, 3);
    put_if_known(&json, "error", access->error ? error_code(access->error) : NULL);
    if (access->was_cut)
        json_put_bool(&json, "cut", true);
    json_end_object(&json);
    json_end_line(&json);
    if (!line.failed) /* one write, so that the lines of threads do not mix */
        file_write_all(log->descriptor, line.data, line.length);
}
