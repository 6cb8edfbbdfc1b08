#include "symd/cli/common/pager.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_too_tall(const struct text *text)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row)
        return false;
    size_t lines = 0;
    for (size_t i = 0; i < text->length; i++)
        lines += text->data[i] == '\n';
    return lines > size.ws_row;
}

bool pager_show(const struct text *text)
{
    const int cannot_run = 126, not_found = 127;
    const char *command = getenv("PAGER") ?: "command -v less >/dev/null || exit 127; exec less";
    if (!*command || text->failed || !is_too_tall(text))
        return false;
    setenv("LESS", "FRX", false);       /* pass colours on, and leave the text on the screen */
    FILE *pager = popen(command, "we"); /* NOLINT(cert-env33-c): $PAGER is a shell command */
    if (!pager)
        return false;
    /* The reader may leave early, and Ctrl-C is for the pager. */
    sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN), on_interrupt = signal(SIGINT, SIG_IGN);
    fwrite(text->data, 1, text->length, pager);
    int status = pclose(pager);
    signal(SIGPIPE, on_pipe);
    signal(SIGINT, on_interrupt);
    return !WIFEXITED(status) ||
           (WEXITSTATUS(status) != cannot_run && WEXITSTATUS(status) != not_found);
}
