#include "symd/cli/lookup/llvm_markup.h"

#include "symd/backtrace/rewriter.h"
#include "symd/base/scan.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/line_reader.h"
#include "symd/formats/log/log.h"

#include <inttypes.h>
#include <unistd.h>

/* A module and the mappings that follow it become one line. */
struct summary {
    struct log_reader reader;
    bool is_open;
    uint64_t module_number;
    char separator;
};

static void end_summary(struct summary *summary, struct text *out)
{
    text_string(out, summary->is_open ? "]]]\n" : "");
    summary->is_open = false;
}

static void begin_summary(struct summary *summary, struct text *out, const char *line,
                          const struct log_module *module)
{
    end_summary(summary, out);
    text_append(out, line, (size_t)(strstr(line, "{{{") - line));
    text_format(out, "[[[ELF module #0x%" PRIx64 " \"", module->number);
    text_printable(out, module->name);
    text_string(out, "\"; ");
    summary->is_open = true;
    summary->module_number = module->number;
    summary->separator = ' ';
}

static void add_mapping(struct summary *summary, struct text *out, const char *line,
                        const struct log_mapping *mapping)
{
    vector_each(module, &summary->reader.modules) {
        if (module->number != mapping->module_number)
            continue;
        if (!summary->is_open || summary->module_number != module->number) {
            begin_summary(summary, out, line, module);
            text_string(out, "adds");
        }
        text_format(out, "%c[0x%" PRIx64 "-0x%" PRIx64 "](%s)", summary->separator, mapping->start,
                    mapping->start + mapping->size - 1, mapping->flags);
        summary->separator = ',';
        return;
    }
}

/* False unless the line is one of context. */
static bool summarize(struct summary *summary, struct text *out, const char *line)
{
    struct log_reader *reader = &summary->reader;
    size_t module_count = reader->modules.count, mapping_count = reader->mappings.count;
    struct cursor text = scan_string(line);
    if (!log_read_line(reader, scan_rest(&text), false) || reader->remark != REMARK_CONTEXT) {
        end_summary(summary, out);
        return false;
    }
    if (reader->modules.count > module_count) {
        begin_summary(summary, out, line, vector_last(&reader->modules));
        text_format(out, "BuildID=%s", build_id_format(&vector_last(&reader->modules)->id).hex);
    } else if (reader->mappings.count > mapping_count) {
        add_mapping(summary, out, line, vector_last(&reader->mappings));
    } else if (reader->modules.count < module_count) {
        end_summary(summary, out);
        text_string(out, "[[[reset]]]\n");
    }
    return true;
}

/* What has no answer gets square brackets, so that a second filter leaves it alone. */
static void disarm(struct text *text)
{
    static const char *const openings[] = {"{{{bt:", "{{{pc:", "{{{data:"};
    for (size_t i = 0; i < COUNT_OF(openings) && text_terminated(text); i++) {
        for (char *at = text->data, *end;
             (at = strstr(at, openings[i])) && (end = strstr(at, "}}}"));) {
            memset(at, '[', strlen("{{{"));
            memset(end, ']', strlen("}}}"));
        }
    }
}

static bool filter_line(struct rewriter *rewriter, const char *line, struct symd_error *error)
{
    struct cursor text = scan_string(line), ending = scan_string("\n");
    return rewriter_feed(rewriter, scan_rest(&text), error) &&
           rewriter_feed(rewriter, scan_rest(&ending), error) &&
           rewriter_pause(rewriter, false, error);
}

static void summary_free(struct summary *summary)
{
    log_reader_free(&summary->reader);
}

bool filter_markup(struct llvm_options *options)
{
    CLEANUP(builds_free) struct builds builds = {.symbolizer = options->search.symbolizer};
    struct backtrace_options how = {.builds = &builds,
                                    .names = options->demangle ? SYMD_NAMES_FULL : SYMD_NAMES_RAW,
                                    .takes_only_markup = true,
                                    .notifier = console_notifier};
    AUTO_TEXT struct text answer = {0};
    AUTO_TEXT struct text out = {0};
    AUTO_REWRITER struct rewriter *rewriter = rewriter_new(&how, &answer);
    CLEANUP(summary_free) struct summary summary = {.reader.takes_only_markup = true};
    CLEANUP(line_reader_free) struct line_reader reader = {.descriptor = STDIN_FILENO};
    struct symd_error error;
    bool ok = !options->module || options->module_is_build_id ||
              builds_choose_path(&builds, options->module, &error);
    while (ok && line_reader_wait(&reader)) {
        for (const char *line; ok && (line = line_reader_next(&reader)); answer.length = 0) {
            ok = filter_line(rewriter, line, &error);
            disarm(&answer);
            if (!summarize(&summary, &out, line))
                text_append(&out, answer.data, answer.length);
        }
        console_write(&out);
    }
    end_summary(&summary, &out);
    console_write(&out);
    if (!ok)
        console_message("%s", error.message);
    return ok && !reader.failed;
}
