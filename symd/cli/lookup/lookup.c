/* symd lookup */
#include "symd/base/ascii.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/line_reader.h"
#include "symd/cli/common/name_style.h"
#include "symd/cli/common/overwriting.h"
#include "symd/cli/common/process_options.h"
#include "symd/cli/common/search_options.h"
#include "symd/cli/lookup/printer.h"
#include "symd/cli/lookup/result_format.h"
#include "symd/cli/lookup/run_time.h"
#include "symd/protocol/client.h"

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
    "  --return-addresses  Look up the call before each address, as a backtrace "
    "needs\n" PROCESS_HELP "  --names STYLE       full (the default), short or raw\n"
    "  --color WHEN        auto (the default), always or never\n"
    "  --socket PATH       Ask the 'symd serve' that listens there\n"
    "  --server URL        Ask one over HTTP, by build-id, with the token in $SYMD_TOKEN\n"
    "\n" SEARCH_HELP "\n"
    "Examples:\n"
    "  symd lookup target/release/app 0x1a2b0 app::main+0x1c\n"
    "  symd lookup --json --return-addresses ./app < backtrace.txt\n";

/* A wrong file on standard input would otherwise earn a message per line. */
enum {
    MOST_MESSAGES = 10
};

enum {
    WORTH_A_WRITE = 64 << 10
};

enum {
    OPTION_JSON = 0x100,
    OPTION_OFFSET,
    OPTION_RETURN_ADDRESSES,
    OPTION_BASE,
    OPTION_MAPS,
    OPTION_NAMES,
    OPTION_COLOR,
    OPTION_SOCKET,
    OPTION_SERVER,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): threads keep to own cache lines */
struct lookup_command {
    bool json;
    bool color;
    const char *section;
    uint64_t section_address;
    uint64_t section_size;
    bool has_base;
    uint64_t base;
    const char *maps_path;
    bool are_all_returns;

    struct address_rules rules;
    struct printer printer;
    address_list inputs;
    address_list addresses; /* the inputs, moved into the section or by the slide */
    struct log_reader frame_reader;
    size_t bad_input_count;

    const char *module_name;
    struct search_options *search;
    const char *server; /* a socket's path, or a URL */
    bool has_url;
    struct service_client client;
    struct text replies;
};

static void format_view(const struct lookup_command *command, struct text *out, size_t index,
                        struct result_view view)
{
    if (command->json) {
        result_json(out, command->inputs.items[index], view, true);
        text_char(out, '\n');
    } else {
        format_readable(out, command->inputs.items[index], view, command->color);
    }
}

static void format(const void *context, struct text *out, size_t index,
                   const struct symd_result *result)
{
    format_view(context, out, index, view_of_result(result));
}

static void show_reply(void *context, size_t index, struct result_view view)
{
    struct lookup_command *command = context;
    format_view(command, &command->replies, index, view);
    if (view.result->reason == SYMD_REASON_DAMAGED)
        atomic_store(&command->search->met_damage, true);
    if (command->replies.length >= WORTH_A_WRITE)
        console_write(&command->replies);
}

static bool ask_server(struct lookup_command *command, const address_list *addresses)
{
    const char *name = command->module_name;
    struct module_name module = {.path = name};
    if (names_build_id(name))
        module = (struct module_name){.build_id = name};
    struct symd_error error;
    bool ok = service_client_lookup(&command->client, module, addresses->items, addresses->count,
                                    &command->printer.options, show_reply, command, &error);
    console_write(&command->replies);
    if (!ok)
        console_message("%s", error.message);
    return ok;
}

static bool open_module(struct lookup_command *command)
{
    if (!command->rules.module) {
        command->rules.module = search_options_open(command->search, command->module_name);
        command->printer.threads = command->search->options.threads;
    }
    return command->rules.module != NULL;
}

/* Whether a line is numbers that start with a digit, or one too long to be taken for a name. */
static bool has_only_numbers(const char *line)
{
    static const char digits[] = "0123456789abcdefABCDEF";
    const size_t shortest = 8, longest = 16;
    line += strspn(line, " \t");
    size_t length = strspn(line, digits);
    if (!line[length] && length >= shortest && length <= longest)
        return true;
    for (; is_digit(*line); line += length + strspn(line + length, " \t,")) {
        size_t prefix = starts_with(line, "0x") ? 2 : 0;
        length = prefix + strspn(line + prefix, digits);
    }
    return !*line;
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
    } else if (command->rules.slide) {
        command->addresses.count = 0;
        vector_each(address, &command->inputs)
            if (!vector_push(&command->addresses, *address - command->rules.slide))
                console_out_of_memory();
        addresses = &command->addresses;
    }
    command->printer.module = command->rules.module;
    bool ok = command->server
                  ? ask_server(command, addresses)
                  : printer_print(&command->printer, addresses->items, addresses->count);
    command->inputs.count = 0;
    return ok;
}

/* A server takes only numbers, so a name makes its client open the module too. */
static bool add_line(struct lookup_command *command, char *line, const char *unit, size_t number)
{
    if (!command->rules.module && !has_only_numbers(line) && !open_module(command))
        return false;
    struct pasted_frame frame = read_pasted_frame(&command->frame_reader, &command->rules, line);
    unsigned *flags = &command->printer.options.flags;
    if ((frame.is_return || command->are_all_returns) !=
        !!(*flags & SYMD_LOOKUP_RETURN_ADDRESSES)) {
        if (command->inputs.count && !answer(command))
            return false;
        *flags ^= SYMD_LOOKUP_RETURN_ADDRESSES;
    }
    struct symd_error error;
    if (!address_list_add_frame(&command->inputs, &command->rules, &frame, line, &error) &&
        command->bad_input_count++ < MOST_MESSAGES)
        console_message("%s %zu: %s", unit, number, error.message);
    return true;
}

static bool answer_standard_input(struct lookup_command *command)
{
    if (isatty(STDIN_FILENO))
        console_message("reading addresses from the terminal; end with Ctrl-D");
    CLEANUP(line_reader_free) struct line_reader reader = {.descriptor = STDIN_FILENO};
    while (line_reader_wait(&reader)) {
        struct symd_error error;
        if (line_reader_has_input(&reader) &&
            !overwriting_recover(command->search->symbolizer, &command->rules.module, &error)) {
            console_message("%s", error.message);
            return false;
        }
        for (char *line; (line = line_reader_next(&reader));)
            if (!add_line(command, line, "line", reader.line_number))
                return false;
        if (!answer(command))
            return false;
    }
    return !reader.failed;
}

static bool prepare(struct lookup_command *command)
{
    command->rules.refuse_symbols =
        command->section || (command->printer.options.flags & SYMD_LOOKUP_FILE_OFFSETS);
    bool needs_module = command->section || command->has_base || command->maps_path;
    if (((!command->server || needs_module) && !open_module(command)) ||
        (command->maps_path && !slide_from_maps(&command->rules, command->maps_path)))
        return false;
    if (command->has_base)
        slide_from_base(&command->rules, command->base);
    struct symd_error error;
    bool ok =
        (!command->server || (command->has_url ? service_client_use_url : service_client_connect)(
                                 &command->client, command->server, &error)) &&
        (!command->section ||
         symd_module_find_section(command->rules.module, command->section,
                                  &command->section_address, &command->section_size, &error));
    if (!ok)
        console_message("%s", error.message);
    return ok;
}

static bool run(struct lookup_command *command, int count, char **arguments)
{
    bool reads_input = count == 0 || (count == 1 && strcmp(arguments[0], "-") == 0);
    for (int i = 0; i < count && !reads_input; i++) {
        /* "$(cat list)" is one argument of many lines. */
        char *rest;
        for (char *line = strtok_r(arguments[i], "\r\n", &rest); line;
             line = strtok_r(NULL, "\r\n", &rest))
            if (!add_line(command, line, "address", (size_t)i + 1))
                return false;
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
        command->are_all_returns = true;
        return true;
    case OPTION_BASE:
        command->has_base = true;
        return base_option_parse("lookup", optarg, &command->base);
    case OPTION_MAPS:
        command->maps_path = optarg;
        return true;
    case OPTION_SOCKET:
    case OPTION_SERVER:
        command->server = optarg;
        command->has_url = option == OPTION_SERVER;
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
    symd_module_close(command->rules.module);
    service_client_close(&command->client);
    text_free(&command->replies);
    log_reader_free(&command->frame_reader);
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
        {"base", required_argument, NULL, OPTION_BASE},
        {"maps", required_argument, NULL, OPTION_MAPS},
        {"names", required_argument, NULL, OPTION_NAMES},
        {"color", required_argument, NULL, OPTION_COLOR},
        {"socket", required_argument, NULL, OPTION_SOCKET},
        {"server", required_argument, NULL, OPTION_SERVER},
        {"help", no_argument, NULL, 'h'},
        SEARCH_OPTIONS,
        {0},
    };
    AUTO_SEARCH struct search_options search = {0};
    CLEANUP(lookup_command_free)
    struct lookup_command command = {
        .color = console_wants_color(),
        .search = &search,
        .client = {.socket = -1, .notifier = console_notifier},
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
    bool are_offsets =
        command.section || (command.printer.options.flags & SYMD_LOOKUP_FILE_OFFSETS);
    if (command.has_base + (command.maps_path != NULL) + are_offsets > 1)
        return console_usage_error("lookup", "--base, --maps and offsets exclude each other");

    command.module_name = argv[optind];
    bool ok = prepare(&command) && run(&command, argc - optind - 1, argv + optind + 1);
    return ok && !search.met_damage ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
