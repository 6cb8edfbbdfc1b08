#include "symd/cli/lookup/llvm_options.h"

#include "symd/cli/common/console.h"

#include <libgen.h>

static const char help[] =
    "Usage: symd llvm-symbolizer [OPTION...] [REQUEST...]\n"
    "       symd llvm-addr2line [OPTION...] [REQUEST...]\n"
    "\n"
    "Replacements for LLVM's tools; also chosen when symd is started under either name.\n"
    "A request is [CODE|DATA] [FILE|BUILDID:ID] ADDRESS. Without any, they are read from\n"
    "standard input. llvm-addr2line reads addresses as hexadecimal, prints in GNU's style, and\n"
    "starts with -f, -i and -C off.\n"
    "\n"
    "  -e, --obj FILE          The module, for requests that name none\n"
    "  --build-id ID           The same, by build-id\n"
    "  --output-style STYLE    LLVM, GNU or JSON\n"
    "  -a, --addresses         Show each address before its answer\n"
    "  -f, --functions[=KIND]  linkage, short or none\n"
    "  -i, --inlines           Show the callers of inlined code; or --no-inlines\n"
    "  -C, --demangle          Demangle Rust and C++ names; or --no-demangle\n"
    "  -p, --pretty-print      One line per frame\n"
    "  -s, --basenames         Leave the folders out of paths\n"
    "  --verbose               One line per field\n"
    "  --relative-address      Addresses count from the module's lowest address\n"
    "  --adjust-vma OFFSET     The module lies OFFSET higher than its file says\n"
    "  --untag-addresses       Ignore the top byte of each address, where AArch64 keeps tags\n"
    "  --skip-line-zero        For code of no line, give the last line before it, as approximate\n"
    "  --filter-markup         Copy standard input, and symbolize the markup in it\n"
    "  --print-source-context-lines N\n"
    "                          Show N lines of source around each frame\n"
    "  --debug-file-directory DIR\n"
    "                          Also search DIR for debug files\n"
    "  --debuginfod            Download what is missing from $DEBUGINFOD_URLS\n"
    "  @FILE                   Read more options from FILE\n"
    "\n"
    "--cache-dir, --debug-dir, --sysroot, --fetch, --no-index and --threads are as for\n"
    "'symd lookup'.\n"
    "\n"
    "Example:\n"
    "  symd llvm-symbolizer --obj target/release/app 0x1a2b0\n";

enum {
    OPTION_ADJUST_VMA = 0x100,
    OPTION_BUILD_ID,
    OPTION_CONTEXT,
    OPTION_DWP,
    OPTION_FIELDS,
    OPTION_IGNORED,
    OPTION_MARKUP,
    OPTION_NO_DEMANGLE,
    OPTION_NO_FETCH,
    OPTION_NO_INLINES,
    OPTION_NO_UNTAG,
    OPTION_OUTPUT_STYLE,
    OPTION_RELATIVE_ADDRESS,
    OPTION_RELATIVE_NAMES,
    OPTION_SKIP_LINE_ZERO,
    OPTION_UNTAG,
};

static const struct option long_options[] = {
    {"addresses", no_argument, NULL, 'a'},
    {"adjust-vma", required_argument, NULL, OPTION_ADJUST_VMA},
    {"basenames", no_argument, NULL, 's'},
    {"build-id", required_argument, NULL, OPTION_BUILD_ID},
    {"cache-size", required_argument, NULL, OPTION_IGNORED},
    {"color", optional_argument, NULL, OPTION_IGNORED},
    {"debug-file-directory", required_argument, NULL, OPTION_DEBUG_DIR},
    {"debuginfod", no_argument, NULL, OPTION_FETCH},
    {"default-arch", required_argument, NULL, OPTION_IGNORED},
    {"demangle", optional_argument, NULL, 'C'},
    {"dia", no_argument, NULL, OPTION_IGNORED},
    {"disable-gsym", no_argument, NULL, OPTION_IGNORED},
    {"dsym-hint", required_argument, NULL, OPTION_IGNORED},
    {"dwp", required_argument, NULL, OPTION_DWP},
    {"exe", required_argument, NULL, 'e'},
    {"fallback-debug-path", required_argument, NULL, OPTION_DEBUG_DIR},
    {"filter-markup", no_argument, NULL, OPTION_MARKUP},
    {"functions", optional_argument, NULL, 'f'},
    {"gsym-file-directory", required_argument, NULL, OPTION_IGNORED},
    {"help", no_argument, NULL, 'h'},
    {"inlines", no_argument, NULL, 'i'},
    {"inlining", optional_argument, NULL, 'i'},
    {"no-debuginfod", no_argument, NULL, OPTION_NO_FETCH},
    {"no-demangle", no_argument, NULL, OPTION_NO_DEMANGLE},
    {"no-inlines", no_argument, NULL, OPTION_NO_INLINES},
    {"no-untag-addresses", no_argument, NULL, OPTION_NO_UNTAG},
    {"no-use-symbol-table", no_argument, NULL, OPTION_IGNORED},
    {"obj", required_argument, NULL, 'e'},
    {"output-style", required_argument, NULL, OPTION_OUTPUT_STYLE},
    {"pretty-print", no_argument, NULL, 'p'},
    {"print-address", no_argument, NULL, 'a'},
    {"print-source-context-lines", required_argument, NULL, OPTION_CONTEXT},
    {"relative-address", no_argument, NULL, OPTION_RELATIVE_ADDRESS},
    {"relativenames", no_argument, NULL, OPTION_RELATIVE_NAMES},
    {"skip-line-zero", no_argument, NULL, OPTION_SKIP_LINE_ZERO},
    {"untag-addresses", no_argument, NULL, OPTION_UNTAG},
    {"use-symbol-table", optional_argument, NULL, OPTION_IGNORED},
    {"verbose", no_argument, NULL, OPTION_FIELDS}, /* LLVM's meaning comes before ours */
    {"version", no_argument, NULL, 'v'},
    SEARCH_OPTIONS,
    {0},
};

static const char *command_name(const struct llvm_options *options)
{
    return options->is_addr2line ? "llvm-addr2line" : "llvm-symbolizer";
}

static bool refuse(const struct llvm_options *options, const char *expected)
{
    console_usage_error(command_name(options), "expected %s, not '%s'", expected, optarg);
    return false;
}

/* The place of the option's value in a list that ends with NULL; 0 if it has none; or -1. */
static int choice(const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (!optarg || strcmp(optarg, words[i]) == 0)
            return i;
    return -1;
}

static bool take_switch(const struct llvm_options *options, bool *setting)
{
    int place = choice((const char *[]){"true", "false", "1", "0", NULL});
    *setting = place % 2 == 0;
    return place >= 0 || refuse(options, "true or false");
}

static bool take_option(struct llvm_options *options, int option)
{
    struct llvm_style *style = &options->style;
    style->addresses |= option == 'a';
    style->pretty |= option == 'p';
    style->base_names |= option == 's';
    style->verbose |= option == OPTION_FIELDS;
    style->inlines &= option != OPTION_NO_INLINES;
    options->demangle &= option != OPTION_NO_DEMANGLE;
    options->is_relative |= option == OPTION_RELATIVE_ADDRESS;
    options->untags = option == OPTION_UNTAG || (options->untags && option != OPTION_NO_UNTAG);
    options->skips_line_zero |= option == OPTION_SKIP_LINE_ZERO;
    options->filters_markup |= option == OPTION_MARKUP;
    options->search.options.fetch &= option != OPTION_NO_FETCH;
    int place;
    switch (option) {
    case '?':
        return false;
    case 'C':
        return take_switch(options, &options->demangle);
    case 'i':
        return take_switch(options, &style->inlines);
    case 'e':
    case OPTION_BUILD_ID:
        options->module = optarg;
        options->module_is_build_id = option == OPTION_BUILD_ID;
        return true;
    case 'f':
        place = choice((const char *[]){"linkage", "short", "none", NULL});
        style->functions = place != 2;
        options->short_names = place == 1;
        return place >= 0 || refuse(options, "linkage, short or none");
    case OPTION_OUTPUT_STYLE:
        place = choice((const char *[]){"LLVM", "GNU", "JSON", NULL});
        style->output = (enum llvm_output)place;
        return place >= 0 || refuse(options, "LLVM, GNU or JSON");
    case OPTION_ADJUST_VMA:
        return llvm_number_parse(optarg, false, &options->adjustment) ||
               refuse(options, "a number");
    case OPTION_CONTEXT:
        return llvm_number_parse(optarg, false, &style->context_lines) ||
               refuse(options, "a number");
    case OPTION_DWP:
        return search_options_take(&options->search, command_name(options), OPTION_DEBUG_DIR,
                                   dirname(optarg));
    case OPTION_RELATIVE_NAMES:
        console_message("--relativenames has no effect; paths are shown whole");
        return true;
    default:
        return option < OPTION_CACHE_DIR ||
               search_options_take(&options->search, command_name(options), option, optarg);
    }
}

/* LLVM also takes -demangle=false, -obj FILE, -e=FILE and -f=short. This gives them two dashes. */
static char *respell(struct arena *arena, char *word)
{
    const char *parts[] = {"-", word, NULL};
    bool is_long = false;
    size_t length = strcspn(word, "=");
    for (const struct option *known = long_options; *word == '-' && known->name; known++)
        is_long |= strlen(known->name) == length - 1 && !strncmp(known->name, word + 1, length - 1);
    if (starts_with(word, "-e=") || starts_with(word, "-f=")) {
        parts[0] = word[1] == 'e' ? "--obj" : "--functions";
        parts[1] = word + length;
    } else if (!is_long) {
        return word;
    }
    char *spelled = arena_join(arena, parts);
    if (!spelled)
        console_out_of_memory();
    return spelled;
}

/* The words of $LLVM_SYMBOLIZER_OPTS come first, then the arguments and their @FILEs. */
static bool gather_arguments(struct llvm_options *options, int argc, char **argv)
{
    struct arguments *arguments = &options->arguments;
    const char *more =
        getenv(options->is_addr2line ? "LLVM_ADDR2LINE_OPTS" : "LLVM_SYMBOLIZER_OPTS");
    char *rest = arena_join(&arguments->text, (const char *[]){more, NULL});
    AUTO_VECTOR VECTOR(char *) words = {0};
    bool ok = rest && vector_push(&words, argv[0]);
    for (char *word; ok && (word = strsep(&rest, " \t\n"));)
        ok = !*word || vector_push(&words, word);
    for (int i = 1; i < argc; i++)
        ok = ok && vector_push(&words, argv[i]);
    if (!ok)
        console_out_of_memory();
    if (!arguments_expand(arguments, (int)words.count, words.items))
        return false;
    vector_each(word, &arguments->words)
        *word = respell(&arguments->text, *word);
    return true;
}

bool llvm_options_parse(struct llvm_options *options, int argc, char **argv, int *status)
{
    options->style.output = options->is_addr2line ? OUTPUT_GNU : OUTPUT_LLVM;
    options->style.functions = options->style.inlines = options->demangle = !options->is_addr2line;
    *status = EXIT_FAILURE;
    if (!gather_arguments(options, argc, argv))
        return false;
    for (int option; (option = console_next_option(
                          command_name(options), (int)options->arguments.words.count,
                          options->arguments.words.items, ":aCe:fhipsv", long_options)) != -1;) {
        if (option == 'h' || option == 'v') {
            *status = console_print(option == 'h' ? help
                                                  : "symd llvm-symbolizer " SYMD_VERSION
                                                    " (compatible with LLVM's)\n");
            return false;
        }
        if (!take_option(options, option))
            return false;
    }
    options->first_request = (size_t)optind;
    return true;
}

void llvm_options_free(struct llvm_options *options)
{
    search_options_free(&options->search);
    arguments_free(&options->arguments);
}
