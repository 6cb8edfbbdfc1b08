/* The options that pick samples from a recording. */
#ifndef CLI_SAMPLE_FILTER_H
#define CLI_SAMPLE_FILTER_H

#include "symd/profile/filter.h"

/* Each adds to the filter; for a bad value it prints a usage error and returns false. */
bool filter_parse_pids(const char *command, char *list, struct sample_filter *filter);
bool filter_parse_tids(const char *command, char *list, struct sample_filter *filter);
bool filter_parse_names(const char *command, char *list, struct sample_filter *filter);
bool filter_parse_time(const char *command, const char *range, struct sample_filter *filter);

#endif
