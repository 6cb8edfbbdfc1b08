/* symd where */
#include "symd/base/ascii.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/name_style.h"
#include "symd/cli/common/search_options.h"
#include "symd/protocol/result_json.h"

#include <inttypes.h>
#include <symd/module.h>

static const char help[] =
    "Usage: symd where [OPTION...] MODULE FUNCTION|FILE:LINE\n"
    "\n"
    "Shows every range of code that a function or a source line became, with its size and what\n"
    "it was inlined into. MODULE is a path or a build-id. The last parts of a name or a path are\n"
    "enough. The status is 1 if there is no such code.\n"
    "\n"
    "  --json         Print one JSON object per copy\n"
    "  --names STYLE  full (the default), short or raw\n"
    "\n" SEARCH_HELP "\n"
    "Examples:\n"
    "  symd where target/release/app Parser::next_token\n"
    "  symd where --json target/release/app src/main.rs:42\n";

enum {
    OPTION_JSON = 0x100,
    OPTION_NAMES,
};

enum {
    WORTH_A_WRITE = 64 << 10,
};

struct listing {
    bool json;
    struct text out;
    size_t copy_count;
    size_t inlined_count;
    uint64_t size;
};

static void write_json(struct text *out, const struct symd_copy *copy)
{
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_number(&json, "size", copy->size);
    json_begin_array(&json, "ranges");
    const struct symd_range *range;
    for (size_t i = 0; (range = symd_copy_range(copy, i)); i++) {
        json_begin_object(&json, NULL);
        json_put_address(&json, "address", range->address);
        json_put_number(&json, "size", range->size);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "frames");
    for (size_t depth = 0; depth < copy->frame_count; depth++)
        frame_json(&json, symd_copy_frame(copy, depth), true);
    json_end_array(&json);
    json_put_string(&json, "symbol", copy->symbol);
    json_end_object(&json);
    json_end_line(&json);
}

static void write_frame(struct text *out, const struct symd_frame *frame)
{
    text_printable(out, frame->function ? frame->function : "??");
    if (frame->file) {
        text_string(out, " at ");
        text_printable(out, frame->file);
    }
    if (frame->file && frame->line)
        text_format(out, ":%u", frame->line);
    if (frame->file && frame->line && frame->column)
        text_format(out, ":%u", frame->column);
}

/* What sets a part or a clone apart from its function, such as ".cold" or ".constprop.0". */
static const char *clone_suffix(const char *symbol, const char *function)
{
    const char *rest =
        symbol && function && starts_with(symbol, function) ? symbol + strlen(function) : "";
    return *rest == '.' && !starts_with(rest, ".llvm.") ? rest : NULL;
}

static void write_readable(struct text *out, const struct symd_copy *copy)
{
    for (size_t depth = 0; depth < copy->frame_count; depth++) {
        text_string(out, depth ? "\n  inlined into " : "");
        write_frame(out, symd_copy_frame(copy, depth));
    }
    const char *suffix =
        clone_suffix(copy->symbol, symd_copy_frame(copy, copy->frame_count - 1)->linkage_name);
    if (suffix) {
        text_string(out, " (");
        text_printable(out, suffix);
        text_char(out, ')');
    }
    const struct symd_range *range;
    for (size_t i = 0; (range = symd_copy_range(copy, i)); i++)
        text_format(out, "\n  0x%" PRIx64 "-0x%" PRIx64 "  %" PRIu64 " byte%s", range->address,
                    range->address + range->size, range->size, range->size == 1 ? "" : "s");
    text_string(out, "\n\n");
}

static bool show_copy(void *context, const struct symd_copy *copy)
{
    struct listing *listing = context;
    listing->copy_count++;
    listing->inlined_count += copy->frame_count > 1;
    listing->size += copy->size;
    (listing->json ? write_json : write_readable)(&listing->out, copy);
    if (listing->out.length >= WORTH_A_WRITE)
        console_write(&listing->out);
    return true;
}

/* Cuts ":NUMBER" off the end of `text`. False if it has none; "::0" ends a name. */
static bool cut_number(char *text, uint64_t *number)
{
    char *colon = strrchr(text, ':'), *end;
    if (!colon || colon == text || colon[-1] == ':' || !is_digit(colon[1]))
        return false;
    uint64_t value = strtoull(colon + 1, &end, 10);
    if (*end && strcmp(end, ":") != 0)
        return false;
    *number = value;
    *colon = '\0';
    return true;
}

/* Pasted text brings spaces and quotes with it, and a compiler's message a column and a colon. */
static bool read_sought(char *text, struct symd_where_options *sought)
{
    static const char around[] = " \t\r\n\"'`";
    text += strspn(text, around);
    size_t length = strlen(text);
    while (length && (strchr(around, text[length - 1]) || text[length - 1] == ':'))
        text[--length] = '\0';
    uint64_t line;
    if (!cut_number(text, &line)) {
        sought->function = text;
        return *text;
    }
    cut_number(text, &line);
    sought->file = text;
    sought->line = (uint32_t)line;
    return line && line <= UINT32_MAX;
}

int command_where(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, OPTION_JSON},
        {"names", required_argument, NULL, OPTION_NAMES},
        {"help", no_argument, NULL, 'h'},
        SEARCH_OPTIONS,
        {0},
    };
    AUTO_SEARCH struct search_options search = {0};
    struct symd_where_options sought = {.size = sizeof sought};
    struct listing listing = {0};
    for (int option; (option = console_next_option("where", argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (option == OPTION_JSON)
            listing.json = true;
        else if (option == OPTION_NAMES ? !name_style_parse("where", optarg, &sought.names)
                                        : !search_options_take(&search, "where", option, optarg))
            return EXIT_USAGE;
    }
    if (argc - optind != 2)
        return console_usage_error("where", "name a module, and one function or FILE:LINE; "
                                            "quote a name that has spaces");
    if (!read_sought(argv[optind + 1], &sought))
        return console_usage_error("where", "give a function, or FILE:LINE with a line from 1 up");

    AUTO_MODULE struct symd_module *module = search_options_open(&search, argv[optind]);
    if (!module)
        return EXIT_BAD_INPUT;
    struct symd_error error;
    bool ok = symd_module_where(module, &sought, show_copy, &listing, &error);
    if (!ok)
        console_message("%s", error.message);
    else if (!listing.json)
        text_format(&listing.out, "%" PRIu64 " byte%s in %zu %s, %zu inlined\n", listing.size,
                    listing.size == 1 ? "" : "s", listing.copy_count,
                    listing.copy_count == 1 ? "copy" : "copies", listing.inlined_count);
    console_write(&listing.out);
    text_free(&listing.out);
    return ok && !search.met_damage ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
