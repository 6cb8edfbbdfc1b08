/* An output file that replaces an existing one only once it is complete. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "symd/base/error.h"

struct output_file {
    int descriptor;
    char *path;      /* with links resolved */
    char *temporary; /* NULL when writing straight to a device or pipe */
};

/* Finds the usual mistakes before the work is done rather than after. Changes nothing. */
bool output_file_check(const char *path, struct symd_error *error);

bool output_file_open(struct output_file *file, const char *path, struct symd_error *error);

/* Puts the file in its place. */
bool output_file_commit(struct output_file *file, struct symd_error *error);

/* Removes what was not committed. */
void output_file_close(struct output_file *file);

/* The same for whichever is open, in a process that is about to end. */
void output_file_abandon(void);

#endif
