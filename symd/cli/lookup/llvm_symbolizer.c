/*
 * symd llvm-symbolizer and llvm-addr2line. Each line gets exactly one answer, even if its module
 * cannot be read. A run of lines that ask the same of one module is looked up as one batch.
 */
#include "symd/base/map.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/line_reader.h"
#include "symd/cli/common/overwriting.h"
#include "symd/cli/lookup/address_list.h"
#include "symd/cli/lookup/llvm_markup.h"
#include "symd/cli/lookup/llvm_options.h"
#include "symd/cli/lookup/printer.h"

#include <unistd.h>

enum {
    MOST_WARNINGS = 10
};

struct known_module {
    struct symd_module *module; /* NULL if it could not be opened, or is gone */
    struct symd_error error;
    size_t checked_after; /* which wait for input */
    UT_hash_handle hh;
    char name[];
};

struct session {
    struct llvm_options options;
    struct known_module *modules[2]; /* by path, and by build-id */
    bool is_list;                    /* of JSON answers, as when the requests are arguments */
    size_t answer_count;
    size_t wait_count;
    unsigned warning_count;

    /* The batch so far. */
    const struct known_module *module;
    enum llvm_question question;
    address_list shown;
    address_list asked;
    struct printer printer;
};

static const struct known_module *find_module(struct session *session, const char *name,
                                              bool is_build_id)
{
    struct symd_symbolizer *symbolizer = session->options.search.symbolizer;
    struct known_module *known;
    HASH_FIND_STR(session->modules[is_build_id], name, known);
    bool ok = true;
    if (!known) {
        known = calloc(1, sizeof *known + strlen(name) + 1);
        memcpy(known->name, name, strlen(name) + 1);
        HASH_ADD_STR(session->modules[is_build_id], name, known);
        known->module = (is_build_id ? symd_module_open_build_id
                                     : symd_module_open)(symbolizer, name, &known->error);
        ok = known->module != NULL;
    } else if (known->checked_after != session->wait_count) {
        ok = overwriting_recover(symbolizer, &known->module, &known->error);
    }
    known->checked_after = session->wait_count;
    if (!ok && session->options.style.output != OUTPUT_JSON)
        console_message("%s", known->error.message);
    return known;
}

static void begin_answer(const struct session *session, struct text *out, size_t index)
{
    if (session->is_list && session->answer_count + index)
        text_char(out, ',');
}

static void end_answer(const struct session *session, struct text *out)
{
    if (session->options.style.output == OUTPUT_JSON && !session->is_list)
        text_char(out, '\n');
}

/* The place of the nearest code before a result's that has a line, within its function. */
static bool find_earlier_line(struct symd_module *module, const struct symd_result *result,
                              struct symd_frame *found)
{
    const struct symd_lookup_options options = {sizeof options, SYMD_LOOKUP_CLASSIC,
                                                SYMD_NAMES_RAW};
    AUTO_RESULTS struct symd_results *results = symd_results_new();
    for (uint64_t address = result->address; address-- > result->symbol_address;) {
        const struct symd_result *earlier =
            symd_lookup(module, &address, 1, &options, results, NULL) ? symd_results_get(results, 0)
                                                                      : NULL;
        if (!earlier || earlier->reason)
            return false;
        *found = *symd_result_frame(earlier, 0);
        if (found->line)
            return true;
    }
    return false;
}

static void format(const void *context, struct text *out, size_t index,
                   const struct symd_result *result)
{
    const struct session *session = context;
    struct llvm_answer answer = {
        .question = session->question,
        .module = session->module->name,
        .address = session->shown.items[index],
        .adjustment = session->options.adjustment,
        .result = result,
        .problem = session->module->error.message,
    };
    struct symd_frame earlier;
    if (session->options.skips_line_zero && session->question == LLVM_CODE && result &&
        !result->reason && !symd_result_frame(result, 0)->line &&
        find_earlier_line(session->module->module, result, &earlier))
        answer.approximation = &earlier;
    begin_answer(session, out, index);
    format_llvm(out, &session->options.style, &answer);
    end_answer(session, out);
}

static bool answer_batch(struct session *session)
{
    const struct llvm_style *style = &session->options.style;
    size_t count = session->asked.count;
    if (!count)
        return true;
    bool needs_symbols = session->question == LLVM_DATA || style->output == OUTPUT_JSON ||
                         style->verbose || session->options.skips_line_zero;
    session->printer.module = session->module->module;
    session->printer.options.flags =
        SYMD_LOOKUP_CLASSIC | SYMD_LOOKUP_LLVM_NAMES | (needs_symbols ? SYMD_LOOKUP_SYMBOLS : 0);
    bool ok = printer_print(&session->printer, session->asked.items, count);
    session->answer_count += count;
    session->shown.count = session->asked.count = 0;
    return ok;
}

/* The address in the file's own terms; UINT64_MAX, which is in no module, if there is none. */
static uint64_t address_of(struct session *session, const struct llvm_request *request,
                           struct symd_module *module)
{
    const struct llvm_options *options = &session->options;
    uint64_t address = options->untags ? without_tag(request->address) : request->address;
    if (module && !request->symbol)
        return address - options->adjustment +
               (options->is_relative ? symd_module_info(module)->image_base : 0);
    uint64_t start;
    struct symd_error error;
    if (module && symd_module_find_symbol(module, request->symbol, &start, &(uint64_t){0}, &error))
        return start + request->address;
    if (module && session->warning_count++ < MOST_WARNINGS)
        console_message("%s", error.message);
    return UINT64_MAX;
}

static bool answer_rubbish(struct session *session, const char *line)
{
    if (!answer_batch(session))
        return false;
    AUTO_TEXT struct text out = {0};
    begin_answer(session, &out, 0);
    format_llvm_rubbish(&out, &session->options.style, line);
    end_answer(session, &out);
    console_write(&out);
    session->answer_count++;
    if (*line && strcmp(line, ",") != 0 && session->warning_count++ < MOST_WARNINGS)
        console_message("'%.200s' is not a request, which is [CODE|DATA] %s", line,
                        session->options.module ? "ADDRESS" : "FILE ADDRESS");
    return true;
}

static bool add_line(struct session *session, char *line)
{
    const struct llvm_options *options = &session->options;
    line = address_tidy_line(line);
    AUTO_FREE char *pieces = strdup(line);
    if (!pieces)
        console_out_of_memory();
    struct llvm_request request;
    if (!llvm_request_parse(&request, pieces, options->module != NULL, options->is_addr2line))
        return answer_rubbish(session, line);
    const struct known_module *known =
        request.module ? find_module(session, request.module, request.is_build_id)
                       : find_module(session, options->module, options->module_is_build_id);
    if ((known != session->module || request.question != session->question) &&
        !answer_batch(session))
        return false;
    session->module = known;
    session->question = request.question;
    uint64_t asked = address_of(session, &request, known->module);
    uint64_t shown = request.symbol && asked != UINT64_MAX ? asked : request.address;
    if (!vector_push(&session->shown, shown) || !vector_push(&session->asked, asked))
        console_out_of_memory();
    return true;
}

static bool answer_arguments(struct session *session)
{
    const struct arguments *arguments = &session->options.arguments;
    session->is_list = session->options.style.output == OUTPUT_JSON;
    console_print(session->is_list ? "[" : "");
    bool ok = true;
    for (size_t i = session->options.first_request; i < arguments->words.count; i++)
        ok = ok && add_line(session, arguments->words.items[i]);
    ok = ok && answer_batch(session);
    console_print(session->is_list ? "]\n" : "");
    return ok;
}

static bool answer_standard_input(struct session *session)
{
    CLEANUP(line_reader_free) struct line_reader reader = {.descriptor = STDIN_FILENO};
    bool ok = true;
    while (ok && line_reader_wait(&reader)) {
        session->wait_count++;
        for (char *line; ok && (line = line_reader_next(&reader));)
            ok = add_line(session, line);
        ok = ok && answer_batch(session);
    }
    return ok && !reader.failed;
}

static void forget_module(struct known_module *known)
{
    symd_module_close(known->module);
    free(known);
}

static void session_free(struct session *session)
{
    for (size_t i = 0; i < COUNT_OF(session->modules); i++)
        HASH_RELEASE_ALL(session->modules[i], forget_module);
    printer_free(&session->printer);
    vector_free(&session->shown);
    vector_free(&session->asked);
    llvm_options_free(&session->options);
}

static int run(bool is_addr2line, int argc, char **argv)
{
    CLEANUP(session_free)
    struct session session = {.options.is_addr2line = is_addr2line,
                              .printer = {.format = format, .context = &session}};
    struct llvm_options *options = &session.options;
    int status;
    if (!llvm_options_parse(options, argc, argv, &status))
        return status;
    if (!search_options_start(&options->search))
        return EXIT_FAILURE;
    if (options->filters_markup)
        return filter_markup(options) ? EXIT_SUCCESS : EXIT_FAILURE;
    session.printer.threads = options->search.options.threads;
    session.printer.options.names = options->demangle ? SYMD_NAMES_FULL : SYMD_NAMES_RAW;
    if (options->short_names || !options->style.functions)
        session.printer.options.names = options->short_names ? SYMD_NAMES_SHORT : SYMD_NAMES_RAW;

    /* JSON has a place for the error; in the other styles LLVM gives up too. */
    if (options->module && options->style.output != OUTPUT_JSON &&
        !find_module(&session, options->module, options->module_is_build_id)->module)
        return EXIT_FAILURE;
    bool has_arguments = options->first_request < options->arguments.words.count;
    return (has_arguments ? answer_arguments : answer_standard_input)(&session) ? EXIT_SUCCESS
                                                                                : EXIT_FAILURE;
}

int command_llvm_symbolizer(int argc, char **argv)
{
    return run(false, argc, argv);
}

int command_llvm_addr2line(int argc, char **argv)
{
    return run(true, argc, argv);
}
