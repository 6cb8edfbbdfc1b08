#include "symd/protocol/errors.h"

const char *error_code(enum symd_status status)
{
    static const char *const codes[STATUS_COUNT] = {
        [SYMD_ERROR_MEMORY] = "out_of_memory",    [SYMD_ERROR_IO] = "io",
        [SYMD_ERROR_NOT_FOUND] = "not_found",     [SYMD_ERROR_FORMAT] = "bad_format",
        [SYMD_ERROR_DAMAGED] = "damaged",         [SYMD_ERROR_LIMIT] = "limit",
        [SYMD_ERROR_AMBIGUOUS] = "ambiguous",     [SYMD_ERROR_ARGUMENT] = "bad_request",
        [SYMD_ERROR_UNAVAILABLE] = "unavailable", [STATUS_DENIED] = "denied",
    };
    return status != SYMD_OK && (size_t)status < COUNT_OF(codes) ? codes[status] : "unknown";
}

bool read_error(const json_t *object, struct symd_error *error)
{
    const char *code = jansson.json_string_value(member_of(object, "code"));
    const char *message = jansson.json_string_value(member_of(object, "message"));
    if (!code || !message)
        return false;
    enum symd_status status = SYMD_ERROR_IO;
    for (unsigned known = SYMD_OK + 1; known < STATUS_COUNT; known++)
        if (strcmp(code, error_code(known)) == 0)
            status = known;
    error_set(error, status, "%s", message);
    return true;
}
