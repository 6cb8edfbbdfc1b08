/* The flags of every command that opens modules, and the symbolizer that they describe. */
#ifndef CLI_SEARCH_OPTIONS_H
#define CLI_SEARCH_OPTIONS_H

#include "symd/base/vector.h"
#include "symd/core/cleanup.h"

#include <getopt.h>
#include <stdatomic.h>
#include <symd/symd.h>

enum search_option {
    OPTION_CACHE_DIR = 0x1000, /* clear of the commands' own */
    OPTION_DEBUG_DIR,
    OPTION_SYSROOT,
    OPTION_FETCH,
    OPTION_NO_INDEX,
    OPTION_THREADS,
    OPTION_VERBOSE,
};

/* Entries for a command's table of long options, and lines for its help. */
/* clang-format off */
#define SEARCH_OPTIONS                                        \
    {"cache-dir", required_argument, NULL, OPTION_CACHE_DIR}, \
    {"debug-dir", required_argument, NULL, OPTION_DEBUG_DIR}, \
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},     \
    {"fetch", no_argument, NULL, OPTION_FETCH},               \
    {"no-index", no_argument, NULL, OPTION_NO_INDEX},         \
    {"threads", required_argument, NULL, OPTION_THREADS},     \
    {"verbose", no_argument, NULL, OPTION_VERBOSE}

#define SEARCH_HELP                                                                            \
    "Finding debug information:\n"                                                             \
    "  --cache-dir DIR   The cache (default: $SYMD_CACHE, else ~/.cache/symd)\n"               \
    "  --debug-dir DIR   Also search DIR for debug files; may be repeated\n"                   \
    "  --sysroot DIR     Also search this copy of another machine's files\n"                   \
    "  --fetch           Download what is missing from $DEBUGINFOD_URLS (or SYMD_FETCH=1)\n"   \
    "  --no-index        Decode the debug files even if the cache has an index\n"              \
    "  --threads N       Use N threads (default: $SYMD_THREADS, else one per processor)\n"     \
    "  --verbose         Show each step of the search\n"
/* clang-format on */

/* A zeroed one has the defaults. It must stay where it is while its symbolizer is in use. */
struct search_options {
    struct symd_options options;
    VECTOR(const char *) debug_dirs;
    bool verbose;
    atomic_bool met_damage;
    struct symd_symbolizer *symbolizer;
};

#define AUTO_SEARCH CLEANUP(search_options_free)

/*
 * Takes an option that the command did not know. False, after a message, if its value is bad or if
 * it is the '?' of a bad option.
 */
bool search_options_take(struct search_options *search, const char *command, int option,
                         const char *value);

/* Makes the symbolizer, whose notices go to stderr. NULL after a message. */
struct symd_symbolizer *search_options_start(struct search_options *search);

/* Whether a module's name is a build-id rather than a path. */
bool names_build_id(const char *name);

/* Starts the symbolizer, and opens a path or a build-id with it. NULL after a message. */
struct symd_module *search_options_open(struct search_options *search, const char *name);

void search_options_free(struct search_options *search);

/* Sets `*count` if SYMD_THREADS is set. False after a message. */
bool threads_from_environment(unsigned *count);

#endif
