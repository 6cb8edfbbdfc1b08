#include "symd/serve/rewriting.h"

#include "cache/notes.h"
#include "symd/archive/unpack.h"
#include "symd/backtrace/rewriter.h"
#include "symd/base/scratch.h"
#include "symd/core/freshness.h"
#include "symd/formats/pprof/fill.h"
#include "symd/import/find.h"
#include "symd/serve/faults.h"

#include <errno.h>
#include <unistd.h>

#define INPUT_NAME "the request"

struct job {
    struct rewriting *rewriting;
    struct builds builds;
    struct sink sink;
    struct open_module *borrowed;
    bool has_input;
    struct symd_error trouble; /* why what has been written cannot be trusted */
};

static void judge_module(struct job *job, struct symd_module *module, bool is_intact)
{
    if (!is_intact)
        (void)fail_changing((struct module_name){.path = symd_module_info(module)->name},
                            &job->trouble);
    module_outage(module, &job->trouble);
}

static struct symd_module *borrow(void *context, const struct pprof_mapping *mapping,
                                  struct symd_error *error)
{
    struct job *job = context;
    struct build_id_text id = build_id_format(&mapping->build_id);
    if (!mapping->build_id.size) {
        error_set(error, SYMD_ERROR_NOT_FOUND, "it has no build-id, and a server needs one");
        return NULL;
    }
    job->borrowed =
        service_borrow(job->rewriting->service, (struct module_name){.build_id = id.hex}, error);
    return job->borrowed ? job->borrowed->module : NULL;
}

static void give_back(void *context, struct symd_module *module)
{
    struct job *job = context;
    judge_module(job, module, open_module_is_intact(job->borrowed));
    module_table_give_back(&job->rewriting->service->modules, job->borrowed);
}

static bool fill_pprof(struct job *job, struct symd_member *input, struct symd_error *error)
{
    const struct backtrace_options *options = &job->rewriting->options;
    AUTO_TEXT struct text whole = {0};
    for (ptrdiff_t count = 1; count; whole.length += (size_t)count) {
        char *room = text_reserve(&whole, MEMBER_BLOCK_SIZE);
        if (!room)
            return fail_memory(error);
        if ((count = symd_member_read(input, room, MEMBER_BLOCK_SIZE, error)) < 0)
            return false;
    }
    struct pprof_fill_options filling = {borrow, give_back, job, options->names,
                                         .notifier = options->notifier};
    return pprof_fill(INPUT_NAME, (struct bytes){(const uint8_t *)whole.data, whole.length},
                      &filling, &job->sink, error);
}

static bool choose_programs(struct job *job, struct symd_error *error)
{
    AUTO_FREE char *list = strdup(job->rewriting->build_ids ?: "");
    if (!list)
        return fail_memory(error);
    for (char *rest, *hex = strtok_r(list, ",", &rest); hex; hex = strtok_r(NULL, ",", &rest)) {
        struct build_id id;
        if (!parse_build_id(hex, &id, error) ||
            !builds_find_id(&job->builds, &id, BUILD_CHOSEN, error))
            return false;
    }
    return true;
}

static bool rewrite_log(struct job *job, struct symd_member *input, struct symd_error *error)
{
    struct backtrace_options options = job->rewriting->options;
    options.builds = &job->builds;
    AUTO_REWRITER struct rewriter *rewriter = rewriter_new(&options, &job->sink.text);
    if (!(rewriter ? choose_programs(job, error) : fail_memory(error)))
        return false;
    uint8_t block[MEMBER_BLOCK_SIZE];
    for (ptrdiff_t count; (count = symd_member_read(input, block, sizeof block, error));) {
        if (count < 0 || !rewriter_feed(rewriter, (struct bytes){block, (size_t)count}, error))
            return false;
        sink_pump(&job->sink);
        if (lseek(job->sink.descriptor, 0, SEEK_CUR) > LONGEST_REWRITTEN)
            return fail(error, SYMD_ERROR_LIMIT,
                        "the reply would be over %d GiB; send less at a time",
                        LONGEST_REWRITTEN >> 30);
    }
    return rewriter_finish(rewriter, error);
}

static bool rewrite_member(void *context, struct symd_member *member, struct symd_error *error)
{
    struct job *job = context;
    struct bytes start = member_start(member);
    if (job->has_input)
        return fail(error, SYMD_ERROR_FORMAT, INPUT_NAME " is an archive; send one file at a time");
    job->has_input = true;
    if ((job->rewriting->is_pprof = is_pprof(start)))
        return fill_pprof(job, member, error);
    if (start.size && memchr(start.data, '\0', min_u64(start.size, 16)))
        return fail(error, SYMD_ERROR_FORMAT, INPUT_NAME " is neither a pprof file nor UTF-8 text");
    return rewrite_log(job, member, error);
}

static void note_missing(void *service, const struct build_id *id)
{
    missing_builds_note(&((struct service *)service)->missing, build_id_format(id).hex);
}

/* The rewriter opens modules of its own, which cost little once they have an index. */
static void review_builds(struct job *job, unsigned faults_before)
{
    struct service *service = job->rewriting->service;
    vector_each(build, &job->builds.all) {
        struct symd_module *module = (*build)->module;
        if (!module)
            continue;
        judge_module(job, module, faults_count() == faults_before && module_is_intact(module));
        store_touch(&service->symbolizer->store, &(*build)->id);
        if (module_wants_index(module))
            indexer_request(&service->indexer,
                            (struct module_name){.build_id = build_id_format(&(*build)->id).hex});
    }
}

static bool run(struct job *job, int input, struct symd_error *error)
{
    struct unpacking unpacking = {.visit = rewrite_member,
                                  .context = job,
                                  .limit = LONGEST_DOCUMENT,
                                  .limit_advice = "send less at a time"};
    unsigned faults_before = faults_count();
    lseek(input, 0, SEEK_SET);
    if (!unpack(&unpacking, INPUT_NAME, input, error))
        return false;
    review_builds(job, faults_before);
    if (job->trouble.status != SYMD_OK)
        return fail(error, job->trouble.status, "%s", job->trouble.message);
    sink_flush(&job->sink);
    errno = job->sink.error;
    return !errno || scratch_file_fail(error);
}

int rewrite_file(struct rewriting *rewriting, int input, struct symd_error *error)
{
    struct service *service = rewriting->service;
    struct job job = {rewriting,
                      {.symbolizer = service->symbolizer,
                       .ignores_cache = true,
                       .on_missing = note_missing,
                       .context = service},
                      .sink.descriptor = scratch_file_open(error)};
    tally_add(&service->tally, COUNT_REQUESTS, 1);
    if (job.sink.descriptor >= 0 && !run(&job, input, error)) {
        close(job.sink.descriptor);
        job.sink.descriptor = -1;
    }
    builds_free(&job.builds);
    text_free(&job.sink.text);
    return job.sink.descriptor;
}
