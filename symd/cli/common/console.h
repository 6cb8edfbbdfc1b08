/* What every command prints with: results to stdout, one-line messages to stderr. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "symd/base/notify.h"
#include "symd/base/text.h"

#include <getopt.h>

enum {
    EXIT_BAD_INPUT = 1, /* some input could not be read; everything else was answered */
    EXIT_USAGE = 2,
};

/* "symd: MESSAGE" on one line, whatever bytes the arguments hold. */
__attribute__((format(printf, 1, 2))) void console_message(const char *format, ...);

/* The same, for a layer that takes a notifier. */
extern const struct notifier console_notifier;

/* A message that points to `symd COMMAND --help`. Returns EXIT_USAGE. */
__attribute__((format(printf, 2, 3))) int console_usage_error(const char *command,
                                                              const char *format, ...);

/*
 * getopt_long with our messages: a bad option is reported, and '?' returned. `letters` starts
 * with ':'.
 */
int console_next_option(const char *command, int argc, char **argv, const char *letters,
                        const struct option *options);

/* Writes `text` to stdout and empties it. Ends the process if it cannot. */
void console_write(struct text *text);

/* Writes a fixed text, such as help, to stdout. Returns EXIT_SUCCESS. */
int console_print(const char *string);

/*
 * Shows on stderr, if that is a terminal and the work is not quick, how many bytes of `total` are
 * done. A message clears the line; clear it also before writing to stdout.
 */
void console_progress(const char *stage, uint64_t done, uint64_t total);
void console_end_progress(void);

/* These say why, and end the process from any thread, without allocating. */
_Noreturn void console_abandon(const char *message);
_Noreturn void console_out_of_memory(void);

/* Whether stdout is a terminal that wants colour. */
bool console_wants_color(void);

#endif
