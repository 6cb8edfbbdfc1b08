/*
 * Files are mapped, and `cp` or a compiler may write over one while a command reads it. What was
 * mapped then shows the new bytes, and raises SIGBUS past their end.
 */
#ifndef SYMD_CLI_COMMON_OVERWRITING_H
#define SYMD_CLI_COMMON_OVERWRITING_H

#include <symd/symd.h>

/* From now on, a file that is cut short under the command ends it with a message. */
void overwriting_catch_faults(void);

/*
 * Call it after waiting for input. If a file of `*module` has been written to, the same build is
 * opened again, wherever it is found. If it is gone, `*module` becomes NULL, and `error` says so.
 */
bool overwriting_recover(struct symd_symbolizer *symbolizer, struct symd_module **module,
                         struct symd_error *error);

/* Call it after long work: false if that may have read a file as it changed. */
bool overwriting_rule_out(const struct symd_module *module, struct symd_error *error);

#endif
