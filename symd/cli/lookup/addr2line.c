/* symd addr2line: GNU's flags and GNU's dialogue, in which each line gets exactly one answer. */
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/line_reader.h"
#include "symd/cli/common/response_files.h"
#include "symd/cli/common/search_options.h"
#include "symd/cli/lookup/address_list.h"
#include "symd/cli/lookup/gnu_format.h"
#include "symd/cli/lookup/printer.h"

#include "symd/cli/common/overwriting.h"
#include <unistd.h>

static const char help[] =
    "Usage: symd addr2line [OPTION...] [ADDRESS...]\n"
    "\n"
    "A replacement for GNU addr2line; also chosen when symd is started under that name.\n"
    "Without addresses, they are read from standard input, one per line.\n"
    "\n"
    "  -e, --exe FILE          The program, or its build-id (default: a.out)\n"
    "  -a, --addresses         Show each address before its answer\n"
    "  -f, --functions         Show function names\n"
    "  -i, --inlines           Show the callers of inlined code\n"
    "  -C, --demangle[=STYLE]  Demangle Rust and C++ names\n"
    "  -p, --pretty-print      One line per frame\n"
    "  -s, --basenames         Leave the folders out of paths\n"
    "  -j, --section NAME      The addresses are offsets in this section\n"
    "  -b, --target NAME       Any ELF target; the file says which it is\n"
    "  -r, --no-recurse-limit  Accepted; the demangler's limits are far above real names\n"
    "  -R, --recurse-limit     Accepted\n"
    "  @FILE                   Read more options from FILE\n"
    "\n" SEARCH_HELP "\n"
    "Example:\n"
    "  symd addr2line -afiC -e target/release/app 0x1a2b0\n";

enum {
    MOST_WARNINGS = 10
};

/* In no module, so that a line which names no address can keep its place in a batch. */
#define NOWHERE UINT64_MAX

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): threads keep to own cache lines */
struct addr2line {
    const char *path;
    const char *section;
    uint64_t section_address;
    uint64_t section_size;
    struct gnu_style style;

    struct address_rules rules;
    struct printer printer;
    address_list shown;
    address_list asked;
    unsigned warning_count;
};

static void format(const void *context, struct text *out, size_t index,
                   const struct symd_result *result)
{
    const struct addr2line *command = context;
    format_gnu(out, &command->style, command->shown.items[index],
               result ? result : &(struct symd_result){0});
}

static void warn(struct addr2line *command, const char *unit, size_t number, const char *message)
{
    if (command->warning_count++ < MOST_WARNINGS)
        console_message("%s %zu: %s", unit, number, message);
}

/* Like GNU, this reads a line's first word if the whole is no address; unlike GNU, it says so. */
static enum address_kind read_line(struct addr2line *command, char *line, const char *unit,
                                   size_t number, uint64_t *address)
{
    enum address_kind kind = address_parse_plain(line, address);
    if (kind != ADDRESS_INVALID || !command->rules.module)
        return kind;
    line = address_tidy_line(line);
    if (!*line || strcmp(line, ",") == 0) /* perf and faddr2line mark the end of an answer so */
        return ADDRESS_INVALID;
    struct symd_error error;
    kind = address_parse(&command->rules, line, address, &error);
    char *rest = line + strcspn(line, " \t,;:");
    if (kind == ADDRESS_INVALID && *rest && rest != line && !starts_with(rest, "::")) {
        bool has_more = rest[strspn(rest, " \t,;:")] != '\0';
        *rest = '\0';
        kind = address_parse(&command->rules, line, address, &error);
        if (kind != ADDRESS_INVALID && has_more)
            warn(command, unit, number,
                 "only its first address is read; 'symd lookup' reads lists");
    }
    if (kind == ADDRESS_INVALID)
        warn(command, unit, number, error.message);
    return kind;
}

static ALWAYS_INLINE void add_address(struct addr2line *command, enum address_kind kind,
                                      uint64_t shown)
{
    if (command->style.address_digits == 8)
        shown = (uint32_t)shown;
    uint64_t asked = shown;
    if (kind == ADDRESS_INVALID) {
        shown = 0;
        asked = NOWHERE;
    } else if (command->section && kind != ADDRESS_SYMBOL && kind != ADDRESS_SYMBOL_OFFSET) {
        asked = shown < command->section_size ? command->section_address + shown : NOWHERE;
    }
    if (!vector_push(&command->shown, shown) || !vector_push(&command->asked, asked))
        console_out_of_memory();
}

static void add_line(struct addr2line *command, char *line, const char *unit, size_t number)
{
    uint64_t address = 0;
    enum address_kind kind = read_line(command, line, unit, number, &address);
    add_address(command, kind, address);
}

static void add_lines(struct addr2line *command, struct line_reader *reader)
{
    const size_t short_line = 8;
    size_t expected = reader->decoded.length / short_line;
    if (!vector_reserve(&command->shown, expected) || !vector_reserve(&command->asked, expected))
        console_out_of_memory();
    for (;;) {
        uint64_t plain[256];
        for (size_t count; (count = line_reader_take_addresses(reader, plain, COUNT_OF(plain)));)
            for (size_t i = 0; i < count; i++)
                add_address(command, ADDRESS_NUMBER, plain[i]);
        char *line = line_reader_next(reader);
        if (!line)
            return;
        add_line(command, line, "line", reader->line_number);
    }
}

static bool answer(struct addr2line *command)
{
    command->printer.module = command->rules.module;
    bool ok = printer_print(&command->printer, command->asked.items, command->asked.count);
    command->shown.count = command->asked.count = 0;
    return ok;
}

static bool run(struct addr2line *command, struct symd_symbolizer *symbolizer, int count,
                char **arguments)
{
    struct symd_module *module = command->rules.module;
    struct symd_error error;
    if (command->section &&
        !symd_module_find_section(module, command->section, &command->section_address,
                                  &command->section_size, &error)) {
        console_message("%s", error.message);
        return false;
    }
    command->style.address_digits = 2 * symd_module_info(module)->address_size;
    for (int i = 0; i < count; i++)
        add_line(command, arguments[i], "address", (size_t)i + 1);
    if (count)
        return answer(command);

    CLEANUP(line_reader_free) struct line_reader reader = {.descriptor = STDIN_FILENO};
    while (line_reader_wait(&reader)) {
        /* A client expects an answer to each line, if only "??". */
        if (line_reader_has_input(&reader) &&
            !overwriting_recover(symbolizer, &command->rules.module, &error))
            console_message("%s", error.message);
        add_lines(command, &reader);
        if (!answer(command))
            return false;
    }
    return !reader.failed && command->rules.module;
}

static bool take_demangling_style(struct addr2line *command, const char *style)
{
    static const char *const known[] = {"none", "auto", "gnu-v3", "rust", "java", "gnat", "dlang"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(style, known[i]) == 0) {
            command->printer.options.names = i ? SYMD_NAMES_FULL : SYMD_NAMES_RAW;
            return true;
        }
    }
    console_usage_error("addr2line", "unknown demangling style '%s'", style);
    return false;
}

static bool take_option(struct addr2line *command, struct search_options *search, int option)
{
    struct gnu_style *style = &command->style;
    style->addresses |= option == 'a';
    style->functions |= option == 'f';
    style->inlines |= option == 'i';
    style->pretty |= option == 'p';
    style->base_names |= option == 's';
    switch (option) {
    case 'e':
        command->path = optarg;
        return true;
    case 'j':
        command->section = optarg;
        return true;
    case 'C':
        return take_demangling_style(command, optarg ? optarg : "auto");
    case 'b':
        if (starts_with(optarg, "elf") || strcmp(optarg, "default") == 0)
            return true;
        console_usage_error("addr2line", "target '%s' is not ELF, which is all that symd reads",
                            optarg);
        return false;
    default:
        return (option < 0x80 && strchr("afipsrR", option)) ||
               search_options_take(search, "addr2line", option, optarg);
    }
}

static void addr2line_free(struct addr2line *command)
{
    printer_free(&command->printer);
    symd_module_close(command->rules.module);
    vector_free(&command->shown);
    vector_free(&command->asked);
}

int command_addr2line(int argc, char **argv)
{
    static const struct option options[] = {
        {"addresses", no_argument, NULL, 'a'},
        {"basenames", no_argument, NULL, 's'},
        {"demangle", optional_argument, NULL, 'C'},
        {"exe", required_argument, NULL, 'e'},
        {"functions", no_argument, NULL, 'f'},
        {"inlines", no_argument, NULL, 'i'},
        {"pretty-print", no_argument, NULL, 'p'},
        {"recurse-limit", no_argument, NULL, 'R'},
        {"recursion-limit", no_argument, NULL, 'R'},
        {"no-recurse-limit", no_argument, NULL, 'r'},
        {"no-recursion-limit", no_argument, NULL, 'r'},
        {"section", required_argument, NULL, 'j'},
        {"target", required_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        SEARCH_OPTIONS,
        {0},
    };
    CLEANUP(arguments_free) struct arguments arguments = {0};
    if (!arguments_expand(&arguments, argc, argv))
        return EXIT_FAILURE;
    argc = (int)arguments.words.count;
    argv = arguments.words.items;

    AUTO_SEARCH struct search_options search = {0};
    CLEANUP(addr2line_free)
    struct addr2line command = {
        .path = "a.out",
        .rules.numbers_win = true,
        .printer = {.options = {.flags = SYMD_LOOKUP_CLASSIC, .names = SYMD_NAMES_RAW},
                    .format = format,
                    .context = &command},
    };
    for (int option; (option = console_next_option("addr2line", argc, argv, ":ab:Ce:fhHij:prRsvV",
                                                   options)) != -1;) {
        if (option == 'h' || option == 'H')
            return console_print(help);
        if (option == 'v' || option == 'V')
            return console_print("symd addr2line " SYMD_VERSION
                                 " (compatible with GNU addr2line)\n");
        if (!take_option(&command, &search, option))
            return EXIT_FAILURE; /* GNU's status for any error */
    }
    if (!command.style.functions)
        command.printer.options.names = SYMD_NAMES_RAW;

    command.rules.module = search_options_open(&search, command.path);
    command.printer.threads = search.options.threads;
    return command.rules.module && run(&command, search.symbolizer, argc - optind, argv + optind)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
