#include "symd/cli/common/console.h"

#include "symd/base/file.h"
#include "symd/base/size.h"
#include "symd/cli/common/output_file.h"
#include "symd/cli/common/suggestion.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_MESSAGE = 4096,
    MILLISECONDS_BETWEEN_UPDATES = 100
};

static atomic_bool shows_progress;

static bool is_capable_terminal(int descriptor)
{
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void console_progress(const char *stage, uint64_t done, uint64_t total)
{
    static _Atomic int64_t due;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (now < due || atomic_exchange(&due, now + MILLISECONDS_BETWEEN_UPDATES) == 0 ||
        !is_capable_terminal(STDERR_FILENO))
        return;
    shows_progress = true;
    if (!done && !total)
        fprintf(stderr, "\r%s\033[K", stage);
    else if (done < total)
        fprintf(stderr, "\r%s: %s of %s (%d%%)\033[K", stage, size_format(done).text,
                size_format(total).text, (int)(100.0 * (double)done / (double)total));
    else
        fprintf(stderr, "\r%s: %s\033[K", stage, size_format(done).text);
}

void console_end_progress(void)
{
    if (atomic_exchange(&shows_progress, false))
        fputs("\r\033[K", stderr);
}

void console_message(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    AUTO_TEXT struct text line = {0};
    text_printable(&line, message);
    const char *printable = text_terminated(&line);
    console_end_progress();
    fprintf(stderr, "symd: %s\n", printable ? printable : "out of memory");
}

static void show_notice(void *context, enum symd_notice kind, const char *message)
{
    (void)context, (void)kind;
    console_message("%s", message);
}

const struct notifier console_notifier = {.receive = show_notice};

int console_usage_error(const char *command, const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    console_message("%s; see 'symd %s%s--help'", message, command, *command ? " " : "");
    return EXIT_USAGE;
}

/* The long option that was probably meant by an unknown "--NAME" or "--NAME=VALUE"; or NULL. */
static const char *suggest_option(const char *argument, const struct option *options)
{
    AUTO_FREE char *name = strndup(argument + 2, strcspn(argument + 2, "="));
    struct suggestion suggestion = {.typed = name};
    for (; name && options->name; options++)
        suggestion_offer(&suggestion, options->name);
    return suggestion.distance ? suggestion.best : NULL;
}

int console_next_option(const char *command, int argc, char **argv, const char *letters,
                        const struct option *options)
{
    opterr = 0;
    int before = optind;
    int option = getopt_long(argc, argv, letters, options, NULL);
    if (option != ':' && option != '?')
        return option;
    const char *problem = option == ':' ? "needs a value" : "is not understood";
    bool is_long = optind > before && starts_with(argv[optind - 1], "--");
    const char *meant = is_long && option == '?' ? suggest_option(argv[optind - 1], options) : NULL;
    if (meant)
        console_message("option '%s' %s; did you mean '--%s'?", argv[optind - 1], problem, meant);
    else if (is_long)
        console_usage_error(command, "option '%s' %s", argv[optind - 1], problem);
    else
        console_usage_error(command, "option '-%c' %s", optopt, problem);
    return '?';
}

static void write_or_exit(const char *data, size_t length)
{
    static _Atomic uint64_t total;
    uint64_t before = atomic_fetch_add(&total, length);
    if (before <= USUAL_PIPE_SIZE && before + length > USUAL_PIPE_SIZE)
        file_widen_pipe(STDOUT_FILENO);
    if (file_write_all(STDOUT_FILENO, data, length))
        return;
    /* A reader that has seen enough, as head has, deserves no complaint. */
    if (errno != EPIPE)
        console_message("cannot write the output: %s", strerror(errno));
    _exit(EXIT_FAILURE);
}

void console_write(struct text *text)
{
    if (text->failed)
        console_out_of_memory();
    write_or_exit(text->data, text->length);
    text->length = 0;
}

int console_print(const char *string)
{
    write_or_exit(string, strlen(string));
    return EXIT_SUCCESS;
}

void console_abandon(const char *message)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause(); /* another thread is saying it */
    output_file_abandon();
    console_end_progress();
    fprintf(stderr, "symd: %s\n", message);
    _exit(EXIT_FAILURE);
}

void console_out_of_memory(void)
{
    console_abandon("out of memory");
}

bool console_wants_color(void)
{
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && is_capable_terminal(STDOUT_FILENO);
}
