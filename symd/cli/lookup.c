/* symd lookup */
#include "symd/cli/address_list.h"
#include "symd/cli/commands.h"
#include "symd/cli/console.h"
#include "symd/cli/line_reader.h"
#include "symd/cli/name_style.h"
#include "symd/cli/printer.h"
#include "symd/cli/result_format.h"
#include "symd/cli/search_options.h"

#include <unistd.h>

static const char help[] =
    "Usage: symd lookup [OPTION...] MODULE [ADDRESS...]\n"
    "\n"
    "Shows the function, inlined calls and source line at each address, innermost first.\n"
    "MODULE is a path or a build-id. Without addresses, they are read from standard input.\n"
    "An address is hexadecimal, as nm shows it, or SYMBOL, SYMBOL+OFFSET or MODULE+OFFSET.\n"
    "\n"
    "  --json              Print one JSON object per address\n"
    "  --offset            The inputs are offsets in the file\n"
    "  -j, --section NAME  The inputs are offsets in this section\n"
    "  --return-addresses  Look up the call before each address, as a backtrace needs\n"
    "  --names STYLE       full (the default), short or raw\n"
    "  --color WHEN        auto (the default), always or never\n"
    "\n" SEARCH_HELP "\n"
    "Examples:\n"
    "  symd lookup target/release/app 0x1a2b0 app::main+0x1c\n"
    "  symd lookup --json --return-addresses ./app < backtrace.txt\n";

/* A wrong file on standard input would otherwise earn a message per line. */
enum {
    MOST_MESSAGES = 10
};

enum {
    OPTION_JSON = 0x100,
    OPTION_OFFSET,
    OPTION_RETURN_ADDRESSES,
    OPTION_NAMES,
    OPTION_COLOR
};

struct lookup_command {
    bool json;
    bool color;
    const char *section;
    uint64_t section_address;
    uint64_t section_size;

    struct address_rules rules;
    struct printer printer;
    address_list inputs;
    address_list addresses; /* the inputs, moved into the section */
    size_t bad_input_count;
};

static void format(const void *context, struct text *out, size_t index,
                   const struct symd_result *result)
{
    const struct lookup_command *command = context;
    if (command->json)
        format_json(out, command->inputs.items[index], result);
    else
        format_readable(out, command->inputs.items[index], result, command->color);
}

static void add_line(struct lookup_command *command, char *line, const char *unit, size_t number)
{
    struct symd_error error;
    if (!address_list_add_line(&command->inputs, &command->rules, line, &error) &&
        command->bad_input_count++ < MOST_MESSAGES)
        console_message("%s %zu: %s", unit, number, error.message);
}

static bool answer(struct lookup_command *command)
{
    const address_list *addresses = &command->inputs;
    if (command->section) {
        /* The return address of a section's last call is its end. */
        uint64_t slack = command->printer.options.flags & SYMD_LOOKUP_RETURN_ADDRESSES ? 1 : 0;
        command->addresses.count = 0;
        vector_each(offset, &command->inputs)
            if (!vector_push(&command->addresses, *offset - slack < command->section_size
                                                      ? command->section_address + *offset
                                                      : UINT64_MAX))
                console_out_of_memory();
        addresses = &command->addresses;
    }
    bool ok = printer_print(&command->printer, addresses->items, addresses->count);
    command->inputs.count = 0;
    return ok;
}

static bool answer_standard_input(struct lookup_command *command)
{
    if (isatty(STDIN_FILENO))
        console_message("reading addresses from the terminal; end with Ctrl-D");
    CLEANUP(line_reader_free) struct line_reader reader = {.descriptor = STDIN_FILENO};
    while (line_reader_wait(&reader)) {
        for (char *line; (line = line_reader_next(&reader));)
            add_line(command, line, "line", reader.line_number);
        if (!answer(command))
            return false;
    }
    return !reader.failed;
}

static bool run(struct lookup_command *command, struct symd_module *module, int count,
                char **arguments)
{
    struct symd_error error;
    if (command->section &&
        !symd_module_find_section(module, command->section, &command->section_address,
                                  &command->section_size, &error)) {
        console_message("%s", error.message);
        return false;
    }
    command->printer.module = module;
    command->rules = (struct address_rules){
        .module = module,
        .refuse_symbols =
            command->section || (command->printer.options.flags & SYMD_LOOKUP_FILE_OFFSETS),
    };
    bool reads_input = count == 0 || (count == 1 && strcmp(arguments[0], "-") == 0);
    for (int i = 0; i < count && !reads_input; i++) {
        /* "$(cat list)" is one argument of many lines. */
        char *rest;
        for (char *line = strtok_r(arguments[i], "\r\n", &rest); line;
             line = strtok_r(NULL, "\r\n", &rest))
            add_line(command, line, "address", (size_t)i + 1);
    }
    bool ok = reads_input ? answer_standard_input(command) : answer(command);
    if (command->bad_input_count > MOST_MESSAGES)
        console_message("%zu more inputs could not be read",
                        command->bad_input_count - MOST_MESSAGES);
    return ok && !command->bad_input_count;
}

static bool take_option(struct lookup_command *command, struct search_options *search, int option)
{
    switch (option) {
    case OPTION_JSON:
        command->json = true;
        return true;
    case OPTION_OFFSET:
        command->printer.options.flags |= SYMD_LOOKUP_FILE_OFFSETS;
        return true;
    case OPTION_RETURN_ADDRESSES:
        command->printer.options.flags |= SYMD_LOOKUP_RETURN_ADDRESSES;
        return true;
    case 'j':
        command->section = optarg;
        return true;
    case OPTION_NAMES:
        return name_style_parse("lookup", optarg, &command->printer.options.names);
    case OPTION_COLOR:
        command->color =
            strcmp(optarg, "auto") == 0 ? console_wants_color() : strcmp(optarg, "always") == 0;
        if (command->color || strcmp(optarg, "auto") == 0 || strcmp(optarg, "never") == 0)
            return true;
        console_usage_error("lookup", "--color takes auto, always or never, not '%s'", optarg);
        return false;
    default:
        return search_options_take(search, "lookup", option, optarg);
    }
}

static void lookup_command_free(struct lookup_command *command)
{
    printer_free(&command->printer);
    vector_free(&command->inputs);
    vector_free(&command->addresses);
}

int command_lookup(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, OPTION_JSON},
        {"offset", no_argument, NULL, OPTION_OFFSET},
        {"section", required_argument, NULL, 'j'},
        {"return-addresses", no_argument, NULL, OPTION_RETURN_ADDRESSES},
        {"names", required_argument, NULL, OPTION_NAMES},
        {"color", required_argument, NULL, OPTION_COLOR},
        {"help", no_argument, NULL, 'h'},
        SEARCH_OPTIONS,
        {0},
    };
    AUTO_SEARCH struct search_options search = {0};
    CLEANUP(lookup_command_free)
    struct lookup_command command = {
        .color = console_wants_color(),
        .printer = {.options.flags = SYMD_LOOKUP_SYMBOLS, .format = format, .context = &command},
    };
    for (int option; (option = console_next_option("lookup", argc, argv, ":hj:", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (!take_option(&command, &search, option))
            return EXIT_USAGE;
    }
    if (optind == argc)
        return console_usage_error("lookup", "name a module: a path or a build-id");
    if (command.section && (command.printer.options.flags & SYMD_LOOKUP_FILE_OFFSETS))
        return console_usage_error("lookup", "--offset and --section exclude each other");

    AUTO_MODULE struct symd_module *module = search_options_open(&search, argv[optind]);
    command.printer.threads = search.options.threads;
    bool ok = module && run(&command, module, argc - optind - 1, argv + optind + 1);
    return ok && !search.met_damage ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
