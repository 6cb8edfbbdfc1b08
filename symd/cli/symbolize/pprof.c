/* Filling in a pprof file. */
#include "symd/cli/common/console.h"
#include "symd/cli/symbolize/job.h"
#include "symd/formats/pprof/fill.h"

#include <unistd.h>

/* Without a build-id, only the user's word will do. */
static struct build *find_by_name(struct builds *builds, const char *path, struct symd_error *error)
{
    vector_each(build, &builds->all)
        if ((*build)->origin == BUILD_CHOSEN && build_is_called(*build, path))
            return *build;
    error_set(error, SYMD_ERROR_NOT_FOUND,
              "it has no build-id; pass the very file that ran with -e, or let 'symd report -o "
              "out.pb.gz' find it by its calls");
    return NULL;
}

static struct symd_module *open_module(void *context, const struct pprof_mapping *mapping,
                                       struct symd_error *error)
{
    struct builds *builds = context;
    /* The file at the path is taken only if it proves to be that build. */
    if (mapping->build_id.size && *mapping->path == '/')
        builds_find_path(builds, mapping->path);
    struct build *build = mapping->build_id.size
                              ? builds_find_id(builds, &mapping->build_id, BUILD_MENTIONED, error)
                              : find_by_name(builds, mapping->path, error);
    if (!build)
        return NULL;
    build->is_used = true;
    if (!build_module(build))
        error_set(error, SYMD_ERROR_DAMAGED, "%s cannot be read", build_label(build).text);
    return build->module;
}

static void keep_open(void *context, struct symd_module *module)
{
    (void)context, (void)module;
}

bool symbolize_pprof(struct symbolize_job *job, const char *name, struct bytes contents,
                     struct symd_error *error)
{
    if (job->options.writes_json)
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "%s: is a pprof file; for JSON, use 'symd report --format json'", name);
    if (isatty(job->sink.descriptor))
        return fail(
            error, SYMD_ERROR_ARGUMENT,
            "%s: is a pprof file; write it with '-o out.pb.gz', or see it with 'symd report'",
            name);
    const char *ending = job->output_path ? strrchr(job->output_path, '.') : NULL;
    struct pprof_fill_options options = {
        .open = open_module,
        .close = keep_open,
        .context = &job->builds,
        .names = job->options.names,
        .leaves_uncompressed = ending && strcmp(ending, ".pb") == 0,
        .notifier = job->options.notifier,
    };
    return pprof_fill(name, contents, &options, &job->sink, error);
}
