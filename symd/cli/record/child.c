#include "symd/cli/record/child.h"

#include "symd/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool can_run(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && access(path, X_OK) == 0;
}

char *child_find(const char *name)
{
    if (strchr(name, '/'))
        return can_run(name) ? strdup(name) : NULL;
    AUTO_FREE char *folders = strdup(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        char *path = string_format("%s/%s", *folder ? folder : ".", name);
        if (can_run(path))
            return path;
        free(path);
    }
    errno = ENOENT;
    return NULL;
}

static pid_t spawn(const char *const *words, const posix_spawn_file_actions_t *actions,
                   const posix_spawnattr_t *attributes)
{
    pid_t child;
    char *const *arguments;
    memcpy(&arguments, &words, sizeof arguments); /* POSIX leaves out a const */
    errno = posix_spawnp(&child, words[0], actions, attributes, arguments, environ);
    return errno ? -1 : child;
}

static int shell_status(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int child_capture(const char *const *words, struct text *output)
{
    int ends[2], status;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    AUTO_CLOSE int reading = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
    pid_t child = spawn(words, &actions, NULL);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (child < 0)
        return -1;
    char block[4096];
    for (ptrdiff_t size; (size = file_read_some(reading, block, sizeof block)) > 0;)
        text_append(output, block, (size_t)size);
    return waitpid(child, &status, 0) < 0 ? -1 : shell_status(status);
}

int child_attend(const char *const *words)
{
    static const int attended[] = {SIGCHLD, SIGHUP, SIGINT, SIGTERM};
    sigset_t awaited, before;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(attended); i++) {
        struct sigaction action;
        sigaction(attended[i], NULL, &action);
        if (attended[i] != SIGHUP || action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&awaited, attended[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited, &before);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = spawn(words, NULL, &attributes), ended = child < 0 ? -1 : 0;
    posix_spawnattr_destroy(&attributes);

    int status = 0;
    while (!ended) {
        int received = sigwaitinfo(&awaited, NULL);
        /* perf finishes its file for SIGINT and SIGTERM alone. */
        if (received > 0 && received != SIGCHLD)
            kill(child, received == SIGINT ? SIGINT : SIGTERM);
        ended = waitpid(child, &status, WNOHANG);
    }
    int cause = errno;
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue; /* those were meant for the child too */
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return ended < 0 ? -1 : shell_status(status);
}

void child_spell(struct text *line, const char *const *words)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "%+,-./:=@_";
    for (const char *const *word = words; *word; word++) {
        const char *quote = **word && !(*word)[strspn(*word, plain)] ? "" : "'";
        text_format(line, "%s%s", word == words ? "" : " ", quote);
        for (const char *at = *word; *at; at++) {
            if (*at == '\'')
                text_string(line, "'\\''");
            else
                text_char(line, *at);
        }
        text_string(line, quote);
    }
}
