/* From a session that is loaded to one output, with the warnings that belong to it. */
#ifndef SYMD_CLI_PROFILE_PROFILE_SHOW_H
#define SYMD_CLI_PROFILE_PROFILE_SHOW_H

#include "symd/cli/profile/profile_options.h"
#include "symd/output/formats.h"

/* Before loading: gives what the user left open the format's defaults. */
void profile_prepare(struct profile_options *options, const struct output_format *format);

bool profile_show(struct session *session, const struct profile_options *options,
                  const struct output_format *format, struct symd_error *error);

#endif
