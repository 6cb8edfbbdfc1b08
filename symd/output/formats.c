#include "symd/output/formats.h"

enum {
    REPORT = FORMAT_FOR_PEOPLE | FORMAT_IS_REPORT,
    OVER_TIME = FORMAT_NEEDS_TIMELINE | FORMAT_DRAWS_WAITS,
};

static const struct output_format formats[] = {
    {"report", {".txt"}, write_report, REPORT | FORMAT_HAS_TABLES | FORMAT_INVERTS},
    {"tree", {NULL}, write_tree, REPORT | FORMAT_FOLDS | FORMAT_INVERTS},
    {"timeline", {NULL}, write_timeline, REPORT | OVER_TIME},
    {"json", {".json"}, write_report_json, REPORT | FORMAT_HAS_TABLES | FORMAT_INVERTS},
    {"flamegraph", {".svg"}, write_flame_graph, FORMAT_FOR_PEOPLE | FORMAT_FOLDS | FORMAT_INVERTS},
    {"firefox", {".json.gz"}, write_firefox, FORMAT_FOR_PEOPLE | FORMAT_IS_BINARY | OVER_TIME},
    {"folded", {".folded", ".collapsed"}, write_folded, FORMAT_INVERTS},
    {"pprof",
     {".pb.gz", ".pprof", ".pprof.gz", ".prof", ".pb"},
     write_pprof,
     FORMAT_IS_BINARY | FORMAT_HOLDS_EVENTS},
    {"script", {".script", ".perf"}, write_script, FORMAT_NEEDS_TIMELINE},
};

const struct output_format *format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

const struct output_format *format_as_timeline(const struct output_format *format)
{
    static const struct output_format json = {
        "json", {NULL}, write_timeline_json, REPORT | OVER_TIME};
    if (format->write == write_report || format->write == write_timeline)
        return format_named("timeline");
    return format->write == write_report_json ? &json : NULL;
}

bool path_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), size = strlen(extension);
    return length >= size && strcasecmp(path + length - size, extension) == 0;
}

const struct output_format *format_of_path(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (const char *const *extension = formats[i].extensions; *extension; extension++)
            if (path_has_extension(path, *extension))
                return &formats[i];
    return NULL;
}

void list_formats(struct text *text)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        text_format(text, "%s%s",
                    !i                          ? ""
                    : i + 1 < COUNT_OF(formats) ? ", "
                                                : " or ",
                    formats[i].name);
}
