#include "symd/protocol/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <netdb.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FIRST_INHERITED = 3, /* sd_listen_fds(3) */
    LARGEST_PORT = 65535
};

static bool make_address(struct sockaddr_un *address, const char *path, struct symd_error *error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address->sun_path)
        return fail(error, SYMD_ERROR_LIMIT,
                    "'%s': a socket's path takes 1 to %zu bytes; choose another", path,
                    sizeof address->sun_path - 1);
    memcpy(address->sun_path, path, strlen(path));
    return true;
}

static int give_up(int descriptor)
{
    close_descriptor(&descriptor);
    return -1;
}

static bool clear_stale(const struct sockaddr_un *address, struct symd_error *error)
{
    const char *path = address->sun_path;
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "%s: exists and is not a socket; choose another path", path);
    AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe >= 0 &&
        (connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno == EAGAIN))
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "%s: a server is already listening there; stop it, or choose another path",
                    path);
    return (errno == ECONNREFUSED && unlink(path) == 0) || fail_errno(error, "replace", path);
}

/*
 * Of two servers that start at once, each could take the other's socket for stale. Any program may
 * hold a lock on a shared folder, so after a second this goes on without.
 */
static int lock_folder_of(struct sockaddr_un address)
{
    int folder = open(dirname(address.sun_path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; i < 100 && flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        usleep(10000);
    return folder;
}

int socket_listen_at_path(const char *path, struct symd_error *error)
{
    struct sockaddr_un address;
    if (!make_address(&address, path, error))
        return -1;
    AUTO_CLOSE __attribute__((unused)) int lock = lock_folder_of(address);
    if (!clear_stale(&address, error))
        return -1;
    /* Linux gives the file the mode of the unbound socket, so it is never open to others. */
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && fchmod(listener, S_IRUSR | S_IWUSR) == 0 &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    error_set_from_errno(error, "listen", path);
    return give_up(listener);
}

void socket_remove(const char *path, const struct file_stamp *stamp)
{
    struct file_stamp now = file_stamp_of_path(path);
    if (now.device == stamp->device && now.inode == stamp->inode)
        unlink(path);
}

int socket_connect(const char *path, struct symd_error *error)
{
    struct sockaddr_un address;
    if (!make_address(&address, path, error))
        return -1;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    if (errno == ENOENT || errno == ECONNREFUSED)
        error_set(error, SYMD_ERROR_NOT_FOUND,
                  "%s: no server is listening there; start one with 'symd serve --socket %s'", path,
                  path);
    else
        error_set_from_errno(error, "connect", path);
    return give_up(connection);
}

/* Only numeric addresses are taken, so that starting a server asks no name server. */
static struct addrinfo *parse_place(const char *place)
{
    const char *colon = strrchr(place, ':');
    const char *port = colon ? colon + 1 : place;
    size_t length = colon ? (size_t)(colon - place) : 0;
    size_t brackets = length >= 2 && place[0] == '[' && place[length - 1] == ']';
    AUTO_FREE char *host = string_format("%.*s", (int)(length - 2 * brackets), place + brackets);
    if (!host || !*port || port[strspn(port, "0123456789")] ||
        strtoul(port, NULL, 10) > LARGEST_PORT)
        return NULL;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    bool is_loopback = !*host || strcmp(host, "localhost") == 0;
    return getaddrinfo(is_loopback ? "127.0.0.1" : host, port, &hints, &found) ? NULL : found;
}

int socket_listen_at_port(const char *place, struct symd_error *error)
{
    struct addrinfo *address = parse_place(place);
    if (!address) {
        error_set(error, SYMD_ERROR_ARGUMENT,
                  "'%s' is not a port or ADDRESS:PORT, such as 8002, 0.0.0.0:8002 or [::1]:8002",
                  place);
        return -1;
    }
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, address->ai_addr, address->ai_addrlen) || listen(listener, SOMAXCONN)) {
        error_set(error, SYMD_ERROR_IO, "cannot listen on %s: %s; choose another address or port",
                  place, strerror(errno));
        listener = give_up(listener);
    }
    freeaddrinfo(address);
    return listener;
}

char *socket_describe(int socket)
{
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    } address = {.room = {0}};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(socket, &address.any, &size) != 0)
        return NULL;
    if (address.any.sa_family == AF_UNIX)
        return strndup(address.local.sun_path, sizeof address.local.sun_path);
    if (getnameinfo(&address.any, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return NULL;
    return string_format(strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

unsigned socket_loopback_port(int socket)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {.six = {0}};
    getsockname(socket, &address.any, &(socklen_t){sizeof address});
    if (address.any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address.six.sin6_addr) ? ntohs(address.six.sin6_port) : 0;
    return address.any.sa_family == AF_INET &&
                   ntohl(address.four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               ? ntohs(address.four.sin_port)
               : 0;
}

static int socket_option(int socket, int name)
{
    int value = 0;
    return getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) ? 0 : value;
}

bool sockets_inherit(int *local, int *network, struct symd_error *error)
{
    *local = *network = -1;
    const char *owner = getenv("LISTEN_PID");
    const char *count = getenv("LISTEN_FDS");
    if (!owner || !count || strtol(owner, NULL, 10) != getpid())
        return true;
    for (int i = 0; i < strtol(count, NULL, 10); i++) {
        int socket = FIRST_INHERITED + i;
        int *role = socket_option(socket, SO_DOMAIN) == AF_UNIX ? local : network;
        if (*role >= 0 || !socket_option(socket, SO_ACCEPTCONN) ||
            socket_option(socket, SO_TYPE) != SOCK_STREAM)
            return fail(error, SYMD_ERROR_ARGUMENT,
                        "the socket unit must have Accept=no, and a ListenStream= for at most one "
                        "path and one port");
        fcntl(socket, F_SETFD, FD_CLOEXEC);
        fcntl(socket, F_SETFL, O_NONBLOCK);
        *role = socket;
    }
    return true;
}
