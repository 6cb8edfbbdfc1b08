/* What is to be recorded: a program or running processes, and the files of their code. */
#ifndef CLI_RECORD_SUBJECT_H
#define CLI_RECORD_SUBJECT_H

#include "symd/base/vector.h"

#include <symd/symd.h>

typedef VECTOR(char *) path_list;

/* A zeroed one is empty. It owns its paths. */
struct subject {
    path_list programs;
    VECTOR(int32_t) pids; /* of the programs, if those are running */
};

/* Each is false, after a message, if there is no such thing. The first leaves errno set. */
bool subject_add_command(struct subject *subject, const char *name);
bool subject_add_process(struct subject *subject, int32_t pid);

/* Whether frame pointers are known to lead through all of its code. */
bool subject_keeps_frame_pointers(const struct subject *subject,
                                  struct symd_symbolizer *symbolizer);

void subject_free(struct subject *subject);

/* Takes over `path`, unless the list has it already. */
void path_list_add(path_list *list, char *path);
void path_list_free(path_list *list);

#endif
