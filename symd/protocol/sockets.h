/* Opening sockets. Each call returns a descriptor, or -1 with `error` filled in. */
#ifndef PROTOCOL_SOCKETS_H
#define PROTOCOL_SOCKETS_H

#include "symd/base/error.h"
#include "symd/base/file.h"

/* A Unix socket of mode 0600. It replaces one that nobody listens on, and nothing else. */
int socket_listen_at_path(const char *path, struct symd_error *error);

/* Removes the socket at `path`, unless it is no longer the one that had this stamp. */
void socket_remove(const char *path, const struct file_stamp *stamp);

int socket_connect(const char *path, struct symd_error *error);

/* "PORT" on the loopback address, or "ADDRESS:PORT". */
int socket_listen_at_port(const char *place, struct symd_error *error);

/* "PATH" or "http://ADDRESS:PORT", for the caller to free. */
char *socket_describe(int socket);

/* The port of a socket that only this machine can reach, and otherwise 0. */
unsigned socket_loopback_port(int socket);

/* Takes the listening sockets that systemd passed, at most one of each kind; -1 for none. */
bool sockets_inherit(int *local, int *network, struct symd_error *error);

#endif
