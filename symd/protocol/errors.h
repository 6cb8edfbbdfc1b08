/* Errors as they travel: {"code":"not_found","message":"..."}. */
#ifndef PROTOCOL_ERRORS_H
#define PROTOCOL_ERRORS_H

#include "symd/protocol/document.h"

/* A server's own, which no call of the library gives. */
#define STATUS_DENIED ((enum symd_status)(SYMD_ERROR_UNAVAILABLE + 1))

enum {
    STATUS_COUNT = STATUS_DENIED + 1
};

/* Such as "not_found". */
const char *error_code(enum symd_status status);

/* False if `object` is no error. An unknown code becomes SYMD_ERROR_IO. */
bool read_error(const json_t *object, struct symd_error *error);

#endif
