#include "symd/serve/server.h"

#include "symd/base/memory.h"
#include "symd/protocol/document.h"
#include "symd/protocol/sockets.h"
#include "symd/serve/conversation.h"
#include "symd/serve/faults.h"
#include "symd/serve/http.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    STACK_SIZE = 1 << 20,
    SEND_BUFFER = 1 << 20, /* several pieces, so that the server and its client work at once */
    TICK = 10,             /* milliseconds */
    LULL = 1000,           /* the same, without a request */
};

struct server {
    const struct server_options *options;
    struct service service;
    int signals;
    int listener;
    int http_listener;
    bool owns_path;
    struct file_stamp path_stamp;
    struct http_server *http;
    atomic_uint conversations;
    struct symd_error stdio_error;
    uint64_t requests_at_last_look;
    uint64_t requests_at_last_trim;
};

struct client {
    struct server *server;
    int socket; /* -1: the standard input and output */
};

static void begin_stopping(struct service *service)
{
    atomic_store(&service->is_stopping, true);
    eventfd_write(service->stop_event, 1);
}

static void *serve_client(void *argument)
{
    struct client client = *(struct client *)argument;
    struct service *service = &client.server->service;
    free(argument);
    if (client.socket < 0) {
        converse(service, STDIN_FILENO, STDOUT_FILENO, &client.server->stdio_error);
        begin_stopping(service);
    } else {
        converse(service, client.socket, client.socket, NULL);
        close(client.socket);
    }
    atomic_fetch_sub(&client.server->conversations, 1);
    atomic_fetch_sub(&service->clients, 1);
    return NULL;
}

static bool start_client(struct server *server, int socket, struct symd_error *error)
{
    struct client *client = malloc(sizeof *client);
    if (!client)
        return fail_memory(error);
    *client = (struct client){server, socket};
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    atomic_fetch_add(&server->service.clients, 1);
    bool has_place = atomic_fetch_add(&server->conversations, 1) < MOST_CONNECTIONS;
    bool started = has_place && pthread_create(&thread, &attributes, serve_client, client) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        return true;
    atomic_fetch_sub(&server->conversations, 1);
    atomic_fetch_sub(&server->service.clients, 1);
    free(client);
    if (has_place)
        return fail(error, SYMD_ERROR_MEMORY, "the server is out of memory or threads; try later");
    return fail(error, SYMD_ERROR_LIMIT, "the server has all the clients it can take; try later");
}

/* False if nobody could be accepted. */
static bool accept_client(struct server *server)
{
    int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno != EAGAIN)
            poll(NULL, 0, TICK); /* out of descriptors, most likely; spinning would not help */
        return false;
    }
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER}, sizeof(int));
    struct symd_error error;
    if (!start_client(server, socket, &error)) {
        AUTO_TEXT struct text refusal = {0};
        write_refusal(&server->service, &refusal, &error);
        send(socket, refusal.data, refusal.length, MSG_DONTWAIT | MSG_NOSIGNAL);
        close(socket);
    }
    return true;
}

/* Threads inherit the blocked signals, which therefore arrive only through the descriptor. */
static bool prepare_process(struct server *server, struct symd_error *error)
{
    sigset_t heeded;
    sigemptyset(&heeded);
    sigaddset(&heeded, SIGTERM);
    sigaddset(&heeded, SIGINT);
    if (server->options->tokens_path || server->options->access_log_path)
        sigaddset(&heeded, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &heeded, NULL);
    signal(SIGPIPE, SIG_IGN);
    faults_survive();

    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    server->signals = signalfd(-1, &heeded, SFD_CLOEXEC);
    server->service.stop_event = eventfd(0, EFD_CLOEXEC);
    return (server->signals >= 0 && server->service.stop_event >= 0) ||
           fail_errno(error, "start", "the server");
}

static void announce(const struct server *server, int listener)
{
    AUTO_FREE char *place = listener < 0 ? NULL : socket_describe(listener);
    if (place)
        server->options->log("listening on %s", place);
}

static bool start_listening(struct server *server, struct symd_error *error)
{
    const struct server_options *options = server->options;
    if (!sockets_inherit(&server->listener, &server->http_listener, error))
        return false;
    if (server->listener < 0 && options->socket_path) {
        if ((server->listener = socket_listen_at_path(options->socket_path, error)) < 0)
            return false;
        server->owns_path = true;
        server->path_stamp = file_stamp_of_path(options->socket_path);
    }
    if (server->http_listener < 0 && options->http_place &&
        (server->http_listener = socket_listen_at_port(options->http_place, error)) < 0)
        return false;
    if (server->listener < 0 && server->http_listener < 0)
        return fail(error, SYMD_ERROR_ARGUMENT, "systemd passed no socket to this process");
    if (server->http_listener >= 0 &&
        !(server->http = http_start(&server->service, server->http_listener, error)))
        return false;
    announce(server, server->listener);
    announce(server, server->http_listener);
    return true;
}

/* Each of malloc's heaps would otherwise keep the most that any crowd has needed of it. */
static void trim_in_a_lull(struct server *server)
{
    uint64_t requests = atomic_load(&server->service.tally.counters[COUNT_REQUESTS]);
    if (requests == server->requests_at_last_look && requests != server->requests_at_last_trim) {
        malloc_trim(0);
        server->requests_at_last_trim = requests;
    }
    server->requests_at_last_look = requests;
}

static void renew_files(struct server *server)
{
    struct service *service = &server->service;
    struct symd_error error;
    if (service->tokens.path && tokens_read(&service->tokens, &error))
        server->options->log("%s: was read again", service->tokens.path);
    else if (service->tokens.path)
        server->options->log("%s; the tokens stay as they were", error.message);
    if (!access_log_open(&service->log, &error))
        server->options->log("%s", error.message);
}

/* Whether it is one to stop at. */
static bool take_signal(struct server *server)
{
    struct signalfd_siginfo signal = {0};
    file_read_some(server->signals, &signal, sizeof signal);
    if (signal.ssi_signo == SIGHUP)
        renew_files(server);
    return signal.ssi_signo != SIGHUP;
}

static void serve_until_stopped(struct server *server)
{
    struct pollfd events[] = {{server->signals, POLLIN, 0},
                              {server->service.stop_event, POLLIN, 0},
                              {server->listener, POLLIN, 0}};
    while (!(events[0].revents && take_signal(server)) && !events[1].revents) {
        if (poll(events, COUNT_OF(events), LULL) == 0)
            trim_in_a_lull(server);
        else if (events[2].revents)
            accept_client(server);
    }
}

/* Clients that are waiting on a socket of systemd's are left for the next server. */
static void stop_listening(struct server *server)
{
    if (server->owns_path) {
        socket_remove(server->options->socket_path, &server->path_stamp);
        while (accept_client(server))
            continue;
    }
    close_descriptor(&server->listener);
    if (server->http)
        http_stop_listening(server->http);
}

/* A second signal cuts it short. */
static void drain(struct server *server)
{
    begin_stopping(&server->service);
    struct pollfd signal = {server->signals, POLLIN, 0};
    for (int waited = 0; atomic_load(&server->service.clients); waited += TICK) {
        if (waited >= DRAIN_SECONDS * 1000 || (poll(&signal, 1, TICK) > 0 && take_signal(server))) {
            server->options->log("stopping with replies unsent to %u client(s)",
                                 atomic_load(&server->service.clients));
            _exit(EXIT_SUCCESS); /* their threads are still using everything */
        }
    }
}

static bool configure(struct service *service, const struct server_options *options,
                      struct symd_error *error)
{
    service_init(service, options->symbolizer);
    service->modules.max_memory = options->max_memory;
    service->janitor.max_size = options->max_disk;
    service->max_upload = options->max_upload;
    service->tokens.path = options->tokens_path;
    service->log.path = options->access_log_path;
    return (!options->tokens_path || tokens_read(&service->tokens, error)) &&
           (!options->store_place ||
            bucket_init(&options->symbolizer->upstreams.bucket, options->store_place, error)) &&
           access_log_open(&service->log, error);
}

/* A script's own server has no use for the size of the cache, which takes time to measure. */
static bool start_serving(struct server *server, struct symd_error *error)
{
    const struct server_options *options = server->options;
    struct service *service = &server->service;
    if ((!options->stdio || options->max_disk != UINT64_MAX) &&
        !janitor_start(&service->janitor, service->stop_event, error))
        return false;
    return options->stdio ? start_client(server, -1, error) : start_listening(server, error);
}

bool server_run(const struct server_options *options, struct symd_error *error)
{
    /* Fixed, or large buffers would move into the heaps, where huge pages defeat trimming. */
    mallopt(M_MMAP_THRESHOLD, WORTH_A_HUGE_PAGE);
    struct server server = {.options = options, .signals = -1, .listener = -1, .http_listener = -1};
    bool started = configure(&server.service, options, error) && jansson_load(error) &&
                   prepare_process(&server, error) && start_serving(&server, error);
    if (started)
        serve_until_stopped(&server);
    stop_listening(&server);
    drain(&server);

    http_stop(server.http);
    janitor_join(&server.service.janitor);
    if (server.stdio_error.status != SYMD_OK)
        *error = server.stdio_error;
    bool ok = started && server.stdio_error.status == SYMD_OK;
    if (!indexer_stop(&server.service.indexer)) {
        if (!ok)
            options->log("%s", error->message);
        _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE); /* an index is not worth waiting for */
    }
    service_free(&server.service);
    close_descriptor(&server.http_listener);
    close_descriptor(&server.signals);
    return ok;
}
