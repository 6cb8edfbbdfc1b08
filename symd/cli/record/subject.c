#include "symd/cli/record/subject.h"

#include "symd/base/scan.h"
#include "symd/cli/common/console.h"
#include "symd/cli/record/child.h"
#include "symd/doctor/binary.h"
#include "symd/formats/maps/maps.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

void path_list_add(path_list *list, char *path)
{
    vector_each(known, list) {
        if (strcmp(*known, path) == 0) {
            free(path);
            return;
        }
    }
    vector_push(list, path);
}

void path_list_free(path_list *list)
{
    vector_each(path, list)
        free(*path);
    vector_free(list);
}

void subject_free(struct subject *subject)
{
    path_list_free(&subject->programs);
    vector_free(&subject->pids);
}

bool subject_add_command(struct subject *subject, const char *name)
{
    AUTO_FREE char *found = child_find(name);
    char *path = found ? realpath(found, NULL) : NULL;
    int cause = errno;
    if (path)
        path_list_add(&subject->programs, path);
    else if (cause == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0)
        console_message("cannot run %s: it is not on PATH; write ./%s", name, name);
    else
        console_message("cannot run %s: %s", name, strerror(cause));
    errno = cause;
    return path != NULL;
}

bool subject_add_process(struct subject *subject, int32_t pid)
{
    if (pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH)) {
        console_message("there is no process %d; 'pgrep NAME' finds one", pid);
        return false;
    }
    vector_push(&subject->pids, pid);
    /* The link still leads to the program after a rebuild, and into a container. */
    AUTO_FREE char *link = string_format("/proc/%d/exe", pid);
    AUTO_FREE char *path = realpath(link, NULL);
    struct file_stamp stamp = file_stamp_of_path(link);
    if (stamp.inode)
        path_list_add(&subject->programs,
                      strdup(path && file_has_stamp(path, &stamp) ? path : link));
    return true;
}

static bool list_mapped_files(path_list *files, int32_t pid)
{
    AUTO_FREE char *path = string_format("/proc/%d/maps", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    AUTO_FREE char *text = NULL;
    ssize_t size = getdelim(&text, &(size_t){0}, '\0', file);
    fclose(file);
    CLEANUP(maps_free) struct maps maps = {0};
    if (size <= 0 || !maps_parse(&maps, (struct bytes){(const uint8_t *)text, (size_t)size}))
        return false;
    vector_each(entry, &maps.entries)
        if (entry->is_executable && *entry->path == '/')
            path_list_add(files, string_format("/proc/%d/root%s", pid, entry->path));
    return true;
}

/* Only the loader knows which libraries it would choose. */
static bool list_libraries(path_list *files, const char *program)
{
    AUTO_TEXT struct text listed = {0};
    if (child_capture((const char *[]){"ldd", program, NULL}, &listed) != 0)
        return false;
    struct cursor text =
        cursor_at((struct bytes){(const uint8_t *)listed.data, listed.length}, 0, false);
    while (cursor_left(&text)) {
        struct cursor line = scan_line(&text); /* [NAME => ]PATH (ADDRESS) */
        scan_until(&line, "/");
        struct bytes path = scan_until(&line, " ");
        if (path.size)
            path_list_add(files, strndup((const char *)path.data, path.size));
    }
    return true;
}

static bool keeps_frame_pointers(const char *path, struct symd_symbolizer *symbolizer)
{
    CLEANUP(findings_free) struct findings findings = {0};
    struct symd_error error;
    if (!examine_file(&findings, symbolizer, path, &error))
        return false;
    vector_each(finding, &findings.list)
        if (strstr(finding->code, "frame_pointers")) /* they are missing, or unknown */
            return false;
    return true;
}

static bool has_loader(const struct elf_file *file)
{
    vector_each(segment, &file->program_headers)
        if (segment->p_type == PT_INTERP)
            return true;
    return false;
}

bool subject_keeps_frame_pointers(const struct subject *subject, struct symd_symbolizer *symbolizer)
{
    CLEANUP(path_list_free) path_list libraries = {0};
    bool is_all_go = true;
    vector_each(program, &subject->programs) {
        struct symd_error error;
        AUTO_ELF struct elf_file *file = elf_file_open(*program, &error);
        /* Go keeps them always, and switches between stacks in ways that no table describes. */
        if (file && (file->holdings & ELF_HOLDS_GO_TABLES))
            continue;
        is_all_go = false;
        /* A script, or a tool such as env, is there to start something that we cannot see. */
        if (!file || (!subject->pids.count && is_system_path(*program)) ||
            !keeps_frame_pointers(*program, symbolizer) ||
            (!subject->pids.count && has_loader(file) && !list_libraries(&libraries, *program)))
            return false;
    }
    vector_each(pid, &subject->pids)
        if (!is_all_go && !list_mapped_files(&libraries, *pid))
            return false;
    vector_each(library, &libraries)
        if (!keeps_frame_pointers(*library, symbolizer))
            return false;
    return subject->programs.count > 0;
}
