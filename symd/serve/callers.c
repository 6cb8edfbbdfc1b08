#include "symd/serve/callers.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <utlist.h>

/* In milliseconds. The kernel knows, even of a file that it sends by itself. */
static uint64_t silence_of(const struct caller *caller)
{
    struct tcp_info info = {0};
    getsockopt(caller->socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return min_u64(info.tcpi_last_data_recv, info.tcpi_last_data_sent);
}

static bool shed_one(struct callers *callers)
{
    struct caller *caller, *quietest = NULL;
    uint64_t longest = 0;
    DL_FOREACH(callers->list, caller)
    {
        bool may_go = !caller->was_shed && !caller->is_being_served;
        uint64_t silence = may_go ? silence_of(caller) + 1 : 0;
        if (silence > longest) {
            longest = silence;
            quietest = caller;
        }
    }
    if (!quietest)
        return false;
    quietest->was_shed = true;
    callers->count--;
    shutdown(quietest->socket, SHUT_RDWR);
    return true;
}

struct caller *callers_add(struct callers *callers, int socket, bool *has_shed)
{
    struct caller *caller = calloc(1, sizeof *caller);
    if (!caller)
        return NULL;
    caller->socket = socket;
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(socket, (struct sockaddr *)&peer, &size) == 0)
        getnameinfo((struct sockaddr *)&peer, size, caller->address, sizeof caller->address, NULL,
                    0, NI_NUMERICHOST);
    HOLD_LOCK(&callers->lock);
    *has_shed = callers->count++ >= callers->most && shed_one(callers);
    DL_APPEND(callers->list, caller);
    return caller;
}

void callers_remove(struct callers *callers, struct caller *caller)
{
    HOLD_LOCK(&callers->lock);
    callers->count -= !caller->was_shed;
    DL_DELETE(callers->list, caller);
    free(caller);
}
