#include "symd/import/unstored.h"

#include "symd/base/file.h"
#include "symd/base/scratch.h"

#include <unistd.h>

char *unstored_files_new_path(struct unstored_files *files, struct symd_error *error)
{
    int descriptor = scratch_file_open(error);
    if (descriptor < 0)
        return NULL;
    char *path = string_format("/proc/self/fd/%d", descriptor);
    if (path && vector_push(&files->descriptors, descriptor))
        return path;
    free(path);
    close(descriptor);
    (void)fail_memory(error);
    return NULL;
}

void unstored_files_offer(struct unstored_files *files, struct search *search)
{
    vector_sort(&files->arrivals, compare_arrivals);
    search->arrivals = files->arrivals.items;
    search->arrival_count = files->arrivals.count;
}

void unstored_files_free(struct unstored_files *files)
{
    arrival_list_free(&files->arrivals);
    arrival_list_free(&files->kallsyms);
    vector_each(descriptor, &files->descriptors)
        close(*descriptor);
    vector_free(&files->descriptors);
}
