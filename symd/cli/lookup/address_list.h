/* The addresses on one pasted line: a list of them, one name with spaces in it, or a backtrace's
 * frame. */
#ifndef CLI_ADDRESS_LIST_H
#define CLI_ADDRESS_LIST_H

#include "symd/base/vector.h"
#include "symd/cli/lookup/address_syntax.h"

typedef VECTOR(uint64_t) address_list;

/* Appends the line's addresses; or appends nothing, and says what is wrong. It may change the line.
 */
bool address_list_add_line(address_list *list, const struct address_rules *rules, char *line,
                           struct symd_error *error);

#endif
