/* Linux's signals on x86-64 and AArch64, in words. */
#ifndef SYMD_CLI_SYMBOLIZE_SIGNAL_TEXT_H
#define SYMD_CLI_SYMBOLIZE_SIGNAL_TEXT_H

#include "symd/base/text.h"
#include "symd/formats/core/core_file.h"

/* Such as "SIGSEGV". */
void put_signal_name(struct text *out, int number);

/* Such as " (nothing is mapped at 0x10)"; nothing if the core does not say. */
void put_signal_reason(struct text *out, const struct core_signal *signal, int32_t pid);

/* Whether the signal's `address` means something. */
bool signal_has_address(const struct core_signal *signal);

#endif
