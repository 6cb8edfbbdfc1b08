/* Showing a text that is taller than the terminal through the user's pager. */
#ifndef SYMD_CLI_COMMON_PAGER_H
#define SYMD_CLI_COMMON_PAGER_H

#include "symd/base/text.h"

/*
 * Runs $PAGER, or less, and waits for it. False if the text is still to be written: it fits, there
 * is no terminal, or there is no such pager.
 */
bool pager_show(const struct text *text);

#endif
