#include "symd/session/inputs.h"

#include "symd/base/file.h"
#include "symd/import/source.h"
#include "symd/locate/locate.h"
#include "symd/session/walker.h"

#include "symd/base/clock.h"
#include "symd/session/readers.h"
#include <sys/stat.h>
#include <unistd.h>

struct file_identity {
    dev_t device;
    ino_t inode;
};

struct intake {
    struct session *session;
    VECTOR(struct file_identity) seen;
    VECTOR(char *) recordings; /* their paths */
};

/* An input may be named twice, or named and also found beside a recording. */
static bool is_new(struct intake *intake, const struct stat *status)
{
    vector_each(file, &intake->seen)
        if (file->device == status->st_dev && file->inode == status->st_ino)
            return false;
    intake->session->profile.failed |=
        !vector_push(&intake->seen, {status->st_dev, status->st_ino});
    return true;
}

/* A folder from `perf record --threads` has the header in data, and samples in data.0 and up. */
static bool read_folder(struct session *session, const char *folder, struct symd_error *error)
{
    AUTO_INPUT_FILES struct input_files files = {.name = folder};
    for (size_t i = 0;; i++) {
        AUTO_FREE char *path =
            i ? string_format("%s/data.%zu", folder, i - 1) : string_format("%s/data", folder);
        if (!path)
            return fail_memory(error);
        int descriptor = file_open_regular(path, error);
        if (descriptor < 0 && error->status == SYMD_ERROR_NOT_FOUND)
            break;
        if (descriptor < 0 || !input_files_add(&files, descriptor, error))
            return false;
    }
    if (!format_of(input_files_start(&files)))
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: is a folder, but not from 'perf record --threads'; name the recording in "
                    "it, or pass a folder of symbols as --debug-dir",
                    folder);
    if (!read_profile(session, &files, error))
        return false;
    AUTO_FREE char *list = string_format("%s/" KCORE_LIST, folder);
    note_kernel_list(session, list);
    return true;
}

/* A program is used where it is, so it needs no build-id, and the cache may refuse it. */
static bool read_program(struct session *session, const char *path, struct symd_error *error)
{
    AUTO_ELF struct elf_file *file = elf_file_open(path, error);
    if (!file)
        return false;
    /* Split and shared DWARF serve through the program that refers to them. */
    if (is_supplement(file) || elf_file_section(file, ".debug_info.dwo"))
        return walk_for_symbols(session, path, error);
    named_inputs *list = &session->resolver.named;
    if (named_inputs_add(list, path, path_base_name(path)) == NO_ID)
        return fail_memory(error);
    vector_last(list)->is_on_disk = true;
    vector_last(list)->id = file->build_id;
    if (!file->build_id.size || walk_for_symbols(session, path, error))
        return true;
    if (error->status == SYMD_ERROR_MEMORY)
        return false;
    session_warn(session, "%s", error->message);
    return true;
}

static bool read_path(struct session *session, const char *path, const struct stat *status,
                      struct symd_error *error)
{
    if (S_ISDIR(status->st_mode))
        return read_folder(session, path, error);
    if (!S_ISREG(status->st_mode) || strcmp(path, "-") == 0)
        return walk_input(session, path,
                          S_ISREG(status->st_mode) ? nanoseconds_of(status->st_mtim) : 0, error);
    if (status->st_size == 0)
        return fail(error, SYMD_ERROR_FORMAT, "%s: is empty; check the command that wrote it",
                    path);

    AUTO_INPUT_FILES struct input_files files = {.name = path};
    int descriptor = file_open_regular(path, error);
    if (descriptor < 0 || !input_files_add(&files, descriptor, error))
        return false;
    if (starts_like_elf(input_files_start(&files)))
        return read_program(session, path, error);
    return format_of(input_files_start(&files)) ? read_profile(session, &files, error)
                                                : walk_input(session, path, files.written, error);
}

static void import_if_present(struct intake *intake, const char *stem, int length,
                              const char *ending)
{
    AUTO_FREE char *path = string_format("%.*s%s", length, stem, ending);
    struct stat status;
    struct symd_error error;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && is_new(intake, &status) &&
        !walk_for_symbols(intake->session, path, &error))
        session_warn(intake->session, "%s", error.message);
}

/* perf.data.tar.bz2 belongs to perf.data, and as well to perf.data.gz and to perf.data.0. */
static void import_neighbours(struct intake *intake, const char *path)
{
    int length = (int)strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    int folder_length = length;
    while (folder_length && path[folder_length - 1] != '/')
        folder_length--;
    for (int end = length; end > folder_length; end--)
        if (end == length ||
            (path[end] == '.' && memchr(path + folder_length, '.', (size_t)(end - folder_length))))
            import_if_present(intake, path, end, ".tar.bz2");
    import_if_present(intake, path, folder_length, "perf.symbols.tar.bz2");
}

/* People also name the folder that perf.data is in, or the first file of a folder that perf made.
 */
static char *path_meant(const char *path)
{
    AUTO_FREE char *inside = string_format("%s/perf.data", path);
    AUTO_FREE char *sibling = string_format("%s.0", path);
    const char *name = path_base_name(path);
    AUTO_FREE char *list = string_format("%.*s" KCORE_LIST, (int)(name - path), path);
    if (inside && access(inside, F_OK) == 0)
        return strdup(inside);
    if (sibling && list && strcmp(name, "data") == 0 &&
        (access(sibling, F_OK) == 0 || access(list, F_OK) == 0))
        return name == path ? strdup(".") : string_format("%.*s", (int)(name - path), path);
    return strdup(path);
}

static bool read_input(struct intake *intake, const char *given, struct symd_error *error)
{
    bool is_stdin = strcmp(given, "-") == 0;
    AUTO_FREE char *path = is_stdin ? strdup("-") : path_meant(given);
    struct stat status;
    if (!path)
        return fail_memory(error);
    if (is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status))
        return fail_errno(error, "open", path);
    if (is_stdin && isatty(STDIN_FILENO))
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "the standard input is a terminal; pipe 'perf record -o -' into it");
    size_t known = intake->session->profile.recordings.count;
    if (is_new(intake, &status) && !read_path(intake->session, path, &status, error))
        return false;
    for (size_t i = known; i < intake->session->profile.recordings.count; i++)
        intake->session->profile.recordings.items[i].input = (uint32_t)known;
    if (is_stdin || intake->session->profile.recordings.count == known)
        return true;
    if (!vector_push(&intake->recordings, path))
        return fail_memory(error);
    path = NULL;
    return true;
}

static bool is_jitdump(const char *path)
{
    uint8_t start[4] = {0};
    struct stat status;
    /* Opening a pipe, even without reading, could end its writer. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    AUTO_CLOSE int descriptor = file_open_regular(path, NULL);
    return is_jitdump_name(path) || (pread(descriptor, start, sizeof start, 0) > 0 &&
                                     starts_like_jitdump((struct bytes){start, sizeof start}));
}

static void intake_free(struct intake *intake)
{
    vector_each(path, &intake->recordings)
        free(*path);
    vector_free(&intake->recordings);
    vector_free(&intake->seen);
}

bool session_read_inputs(struct session *session, const char *const *paths, size_t count,
                         struct symd_error *error)
{
    CLEANUP(intake_free) struct intake intake = {.session = session};
    /* A recording maps the loads of a jitdump while it is read, so those come first. */
    for (size_t i = 0; i < count; i++)
        if (is_jitdump(paths[i]) && !read_input(&intake, paths[i], error))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!read_input(&intake, paths[i], error))
            return false;
    vector_each(path, &intake.recordings)
        import_neighbours(&intake, *path);
    if (!session_end_reading(session, error))
        return false;
    return session->profile.recordings.count ||
           fail(error, SYMD_ERROR_ARGUMENT,
                "%s: holds symbols but no recording; name the perf.data as well", paths[0]);
}
