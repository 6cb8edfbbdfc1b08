#include "symd/serve/gate.h"

#include "symd/base/scan.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define BEARER "Bearer "

static bool deny(struct exchange *exchange, unsigned status, const char *message)
{
    struct symd_error error;
    error_set(&error, STATUS_DENIED, "%s", message);
    tally_add(&exchange->service->tally, COUNT_DENIED, 1);
    if (status == MHD_HTTP_UNAUTHORIZED)
        exchange_add_header(exchange, "WWW-Authenticate", BEARER "realm=\"symd\"");
    return exchange_fail(exchange, status, &error);
}

bool gate_check_token(struct exchange *exchange, enum token_scope scope)
{
    struct tokens *tokens = &exchange->service->tokens;
    if (!tokens->path)
        return scope != SCOPE_PUBLISH ||
               deny(exchange, MHD_HTTP_FORBIDDEN,
                    "this server takes no uploads; start it with --tokens FILE");
    const char *header = exchange_header(exchange, "Authorization");
    if (!header || strncasecmp(header, BEARER, strlen(BEARER)) != 0)
        return deny(exchange, MHD_HTTP_UNAUTHORIZED,
                    "a token is needed; set SYMD_TOKEN, or send 'Authorization: Bearer TOKEN'");
    header += strlen(BEARER);
    unsigned scopes =
        tokens_check(tokens, header + strspn(header, " "), &exchange->access.token_line);
    if (scopes & scope)
        return true;
    if (!scopes)
        return deny(exchange, MHD_HTTP_UNAUTHORIZED, "the token is not one of this server's");
    char message[64];
    snprintf(message, sizeof message, "the token lacks the scope '%s'", scope_name(scope));
    return deny(exchange, MHD_HTTP_FORBIDDEN, message);
}

/* Nobody else can choose what these stand for. */
static bool is_own_name(const char *name)
{
    char machine[NI_MAXHOST] = {0};
    const char *dot = strrchr(name, '.');
    gethostname(machine, sizeof machine - 1);
    return inet_pton(AF_INET, name, &(struct in_addr){0}) == 1 ||
           strcasecmp(dot ? dot + 1 : name, "localhost") == 0 || strcasecmp(name, machine) == 0;
}

/* A page can add X-Forwarded-For. It can neither add Via nor take "keep-alive" away. */
static bool is_from_proxy(const struct exchange *exchange, const char *version)
{
    const char *connection = exchange_header(exchange, "Connection");
    return exchange_header(exchange, "Via") || strcmp(version, MHD_HTTP_VERSION_1_0) == 0 ||
           (!(connection && strcasestr(connection, "keep-alive")) &&
            (exchange_header(exchange, "X-Forwarded-For") ||
             exchange_header(exchange, "X-Real-IP") || exchange_header(exchange, "Forwarded")));
}

bool gate_check_host(struct exchange *exchange, unsigned port, const char *version)
{
    const char *host = exchange_header(exchange, "Host");
    if (!host || *host == '[' || exchange->service->tokens.path)
        return true;
    char name[NI_MAXHOST];
    size_t length = strcspn(host, ":");
    uint64_t asked_port = 80;
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    if (host[length])
        parse_number(host + length + 1, 10, &asked_port);
    return asked_port != port || is_own_name(name) || is_from_proxy(exchange, version) ||
           deny(exchange, MHD_HTTP_FORBIDDEN,
                "this may be a web page's request; call the server localhost, have its proxy send "
                "a Via header, or start it with --tokens FILE");
}
