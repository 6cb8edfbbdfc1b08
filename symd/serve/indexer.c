#include "symd/serve/indexer.h"

#include "cache/workspace.h"
#include "symd/base/clock.h"
#include "symd/core/indexing.h"
#include "symd/serve/faults.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#define SHORTEST_REST (3 * SECOND)

enum {
    MOST_JOBS = 4096,
    REST_FACTOR = 20, /* so that a module which cannot be indexed takes little of the machine */
    NICENESS = 10,
};

struct index_job {
    struct index_job *next;
    uint64_t rests_until; /* 0 until it is done */
    bool is_path;
    char name[];
};

static bool store_index(struct indexer *indexer, const struct debug_files *files,
                        const struct index_outcome *outcome, struct symd_error *error)
{
    const struct store *store = &indexer->symbolizer->store;
    CLEANUP(workspace_close) struct workspace workspace = {0};
    if (!workspace_open(&workspace, store, error))
        return false;
    AUTO_FREE char *path = workspace_new_path(&workspace);
    AUTO_CLOSE int descriptor = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (descriptor < 0 || !file_write_all(descriptor, outcome->image, outcome->size))
        return fail_errno(error, "write to the cache", store->directory);
    indexer->built++;
    indexer->janitor->added += outcome->size;
    return workspace_place(&workspace, path, &files->build_id, store_kind_name(STORE_INDEX),
                           files->named ? path_base_name(files->named->path) : NULL, error);
}

bool indexer_build(struct indexer *indexer, struct debug_files *files, struct symd_error *error)
{
    AUTO_FREE char *path = store_path(&indexer->symbolizer->store, &files->build_id, STORE_INDEX);
    if (!path)
        return fail(error, SYMD_ERROR_NOT_FOUND, "there is no cache to keep an index in");
    unsigned faults_before = faults_count();
    if (index_is_current(path, files))
        return true;
    CLEANUP(index_outcome_free) struct index_outcome outcome = {0};
    if (!index_debug_files(files, indexer->symbolizer->options.threads, &outcome, error))
        return false;
    if (faults_count() != faults_before || !debug_files_are_intact(files))
        return fail(error, SYMD_ERROR_IO, "%s: changed while it was being indexed",
                    build_id_format(&files->build_id).hex);
    return store_index(indexer, files, &outcome, error);
}

/* Whoever asked for the module has had every warning that the search gives. */
static void do_job(struct indexer *indexer, const struct index_job *job)
{
    struct symd_options quiet = indexer->symbolizer->options;
    quiet.notify = NULL;
    struct search search = indexer->symbolizer->search;
    search.options = &quiet;
    struct elf_file *named = job->is_path ? elf_file_open(job->name, NULL) : NULL;
    struct build_id id = named ? named->build_id : build_id_parse(job->is_path ? "" : job->name);
    CLEANUP(debug_files_free) struct debug_files files;
    debug_files_init(&files, &search, named, &id);
    struct symd_error error;
    if (id.size && debug_files_locate(&files, &error) && !indexer_build(indexer, &files, &error))
        symbolizer_notify(indexer->symbolizer, SYMD_NOTICE_SEARCH, "no index was made: %s",
                          error.message);
}

/* NULL when it is time to stop. */
static struct index_job *take_job(struct indexer *indexer)
{
    HOLD_LOCK(&indexer->lock);
    while (!indexer->is_stopping) {
        struct index_job *job;
        LL_SEARCH_SCALAR(indexer->jobs, job, rests_until, 0);
        if (job) {
            indexer->is_working = true;
            return job;
        }
        pthread_cond_wait(&indexer->has_news, &indexer->lock);
    }
    return NULL;
}

static void end_job(struct indexer *indexer, struct index_job *job, uint64_t start)
{
    HOLD_LOCK(&indexer->lock);
    uint64_t now = clock_steady();
    job->rests_until = now + max_u64(SHORTEST_REST, REST_FACTOR * (now - start));
    indexer->is_working = false;
    indexer->janitor->busy--;
}

static void *work(void *argument)
{
    struct indexer *indexer = argument;
    /* On Linux this is the thread's own, and passes to those that it starts. */
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + NICENESS);
    for (struct index_job *job; (job = take_job(indexer));) {
        uint64_t start = clock_steady();
        do_job(indexer, job);
        end_job(indexer, job, start);
    }
    return NULL;
}

/* Drops the jobs that have rested. Returns the end of the list, or NULL if there is no place. */
static struct index_job **find_place(struct indexer *indexer, const char *name)
{
    size_t count = 0;
    uint64_t now = clock_steady();
    struct index_job **link = &indexer->jobs;
    for (struct index_job *job; (job = *link);) {
        if (job->rests_until && job->rests_until < now) {
            *link = job->next;
            free(job);
        } else if (strcmp(job->name, name) == 0 || ++count == MOST_JOBS) {
            return NULL;
        } else {
            link = &job->next;
        }
    }
    return link;
}

void indexer_request(struct indexer *indexer, struct module_name name)
{
    const char *text = name.path ? name.path : name.build_id;
    HOLD_LOCK(&indexer->lock);
    if (!indexer->is_running && !indexer->is_stopping)
        indexer->is_running = pthread_create(&indexer->thread, NULL, work, indexer) == 0;
    struct index_job **place = indexer->is_running ? find_place(indexer, text) : NULL;
    if (!place || !(*place = calloc(1, sizeof **place + strlen(text) + 1)))
        return;
    (*place)->is_path = name.path != NULL;
    memcpy((*place)->name, text, strlen(text) + 1);
    indexer->janitor->busy++;
    pthread_cond_signal(&indexer->has_news);
}

static bool ask_to_stop(struct indexer *indexer)
{
    HOLD_LOCK(&indexer->lock);
    indexer->is_stopping = true;
    pthread_cond_signal(&indexer->has_news);
    return !indexer->is_working;
}

bool indexer_stop(struct indexer *indexer)
{
    if (!ask_to_stop(indexer)) {
        pthread_detach(indexer->thread); /* it may yet finish before the process does */
        return false;
    }
    if (indexer->is_running)
        pthread_join(indexer->thread, NULL);
    for (struct index_job *job; (job = indexer->jobs); free(job))
        indexer->jobs = job->next;
    return true;
}
