/* Telling the user of each input that gave no names, and why. */
#ifndef SYMD_SESSION_UNUSED_INPUTS_H
#define SYMD_SESSION_UNUSED_INPUTS_H

#include "symd/session/session.h"

/* For resolved sessions. An input that one of them has used is not mentioned. */
void warn_of_unused_inputs(const struct session *const *sessions, size_t count,
                           const struct notifier *notifier);

#endif
