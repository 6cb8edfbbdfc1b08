/* How the library reports failure. The caller owns the struct; a failing call fills it in. */
#ifndef SYMD_ERROR_H
#define SYMD_ERROR_H

enum symd_status {
    SYMD_OK = 0,
    SYMD_ERROR_MEMORY = 1,
    SYMD_ERROR_IO = 2,
    SYMD_ERROR_NOT_FOUND = 3,
    SYMD_ERROR_FORMAT = 4,  /* the file is of another kind, or of an unknown version */
    SYMD_ERROR_DAMAGED = 5, /* the file is of the right kind, but truncated or corrupt */
    SYMD_ERROR_LIMIT = 6,
    SYMD_ERROR_AMBIGUOUS = 7,
    SYMD_ERROR_ARGUMENT = 8,
    SYMD_ERROR_UNAVAILABLE = 9, /* a server that may have the file did not answer; try again */
};

struct symd_error {
    enum symd_status status;
    char message[1020]; /* names the file, the cause and, where there is one, the fix */
};

#endif
