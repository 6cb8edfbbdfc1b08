#include "symd/serve/conversation.h"

#include "symd/base/file.h"
#include "symd/serve/handler.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    READ_SIZE = 64 << 10,
    PATIENCE = 1000, /* milliseconds of waiting, after which a conversation gives memory back */
};

struct conversation {
    struct handler handler;
    int input;
    int output;
    struct symd_error *error;

    struct text received;
    size_t consumed;  /* of `received` */
    size_t scanned;   /* there is no newline from `consumed` up to here */
    bool is_skipping; /* the rest of a line that was too long */
    bool at_end;
    size_t allowance; /* bytes still to be read; SIZE_MAX until the service stops */

    struct text unsent;
};

static bool receive(struct conversation *talk)
{
    struct text *received = &talk->received;
    if (talk->consumed) {
        received->length -= talk->consumed;
        memmove(received->data, received->data + talk->consumed, received->length);
        talk->scanned -= talk->consumed;
        talk->consumed = 0;
    }
    char *room = text_reserve(received, READ_SIZE);
    if (!room)
        return fail_memory(talk->error);
    ptrdiff_t count = file_read_some(talk->input, room, min_u64(READ_SIZE, talk->allowance));
    if (count < 0)
        return fail_errno(talk->error, "read", "the requests");
    received->length += (size_t)count;
    talk->at_end = count == 0;
    if (talk->allowance != SIZE_MAX)
        talk->allowance -= (size_t)count;
    return true;
}

/* Like poll(), but rests the handler if the wait grows long. */
static void wait_for(struct conversation *talk, struct pollfd *events, nfds_t count)
{
    for (int timeout = PATIENCE; poll(events, count, timeout) <= 0; timeout = -1) {
        handler_rest(&talk->handler);
        if (talk->unsent.length == 0)
            text_free(&talk->unsent);
        if (talk->consumed == talk->received.length) {
            text_free(&talk->received);
            talk->consumed = talk->scanned = 0;
        }
    }
}

static bool wait_for_requests(struct conversation *talk)
{
    struct pollfd events[] = {{talk->input, POLLIN, 0},
                              {talk->handler.service->stop_event, POLLIN, 0}};
    if (talk->allowance == SIZE_MAX)
        wait_for(talk, events, COUNT_OF(events));
    if (events[1].revents) {
        int waiting = 0;
        ioctl(talk->input, FIONREAD, &waiting);
        talk->allowance = (size_t)(waiting > 0 ? waiting : 0);
    }
    return talk->allowance == 0 || receive(talk);
}

/* Reads on while it waits, so that a client may send a burst of requests before it reads any. */
static bool send_to_socket(struct conversation *talk)
{
    for (size_t sent = 0; sent < talk->unsent.length;) {
        ssize_t count = send(talk->output, talk->unsent.data + sent, talk->unsent.length - sent,
                             MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count >= 0) {
            sent += (size_t)count;
            continue;
        }
        if (errno != EAGAIN && errno != EINTR)
            return fail_errno(talk->error, "write", "the replies");
        bool has_room = talk->received.length - talk->consumed < LONGEST_REQUEST;
        bool reads = has_room && !talk->at_end && talk->allowance;
        struct pollfd event = {talk->output, reads ? POLLIN | POLLOUT : POLLOUT, 0};
        wait_for(talk, &event, 1);
        if (event.revents == POLLIN && !receive(talk))
            return false;
    }
    return true;
}

static bool flush(struct conversation *talk)
{
    if (talk->unsent.failed)
        return fail_memory(talk->error);
    bool ok = talk->input == talk->output
                  ? send_to_socket(talk)
                  : file_write_all(talk->output, talk->unsent.data, talk->unsent.length) ||
                        fail_errno(talk->error, "write", "the replies");
    talk->unsent.length = 0;
    return ok;
}

/* The next line, if it is whole or is already too long. Valid until the next receive(). */
static const char *next_line(struct conversation *talk, size_t *length)
{
    const struct text *received = &talk->received;
    while (talk->consumed < received->length) {
        const char *line = received->data + talk->consumed;
        const char *end =
            memchr(received->data + talk->scanned, '\n', received->length - talk->scanned);
        *length = end ? (size_t)(end - line) : received->length - talk->consumed;
        talk->scanned = talk->consumed + *length + (end != NULL);
        bool was_skipping = talk->is_skipping;
        if (!end && !talk->at_end && !was_skipping && *length <= LONGEST_REQUEST)
            break;
        talk->consumed = talk->scanned;
        talk->is_skipping = !end;
        if (!was_skipping && (*length > LONGEST_REQUEST || !line_is_blank(line, *length)))
            return line;
    }
    return NULL;
}

/* Small replies to pipelined requests go out together. */
static bool answer_received(struct conversation *talk)
{
    size_t length;
    for (const char *line; (line = next_line(talk, &length));) {
        handler_begin(&talk->handler, line, length);
        for (bool has_more = true; has_more;) {
            has_more = handler_continue(&talk->handler, &talk->unsent);
            if ((talk->unsent.length >= PIECE_BYTES || talk->unsent.failed) && !flush(talk))
                return false;
        }
    }
    return true;
}

static void conversation_free(struct conversation *talk)
{
    handler_free(&talk->handler);
    text_free(&talk->received);
    text_free(&talk->unsent);
}

bool converse(struct service *service, int input, int output, struct symd_error *error)
{
    CLEANUP(conversation_free)
    struct conversation talk = {
        .handler = {.service = service, .allow_paths = true},
        .input = input,
        .output = output,
        .error = error,
        .allowance = SIZE_MAX,
    };
    tally_add(&service->tally, COUNT_CONNECTIONS, 1);
    while (answer_received(&talk)) {
        /* Flushing may receive more, so the lines are looked at again after it. */
        if (!talk.unsent.length && (talk.at_end || talk.allowance == 0))
            return true;
        if (!(talk.unsent.length ? flush(&talk) : wait_for_requests(&talk)))
            break;
    }
    return false;
}
