#include "symd/protocol/remote.h"

#include "cache/homes.h"
#include "symd/base/file.h"
#include "symd/protocol/errors.h"

enum {
    STALL_SECONDS = 600, /* a server says nothing while it indexes */
    LONGEST_REPLY = 1 << 30,
};

bool remote_open(struct remote *remote, const char *url, struct symd_error *error)
{
    size_t length = strlen(url);
    while (length && url[length - 1] == '/')
        length--;
    const char *token = environment_value("SYMD_TOKEN");
    /* A secret that came from a file may have its line's end. */
    remote->token_header =
        token ? string_format("Authorization: Bearer %.*s", (int)strcspn(token, "\r\n"), token)
              : NULL;
    remote->url = strndup(url, length);
    remote->public_url = remote->url ? web_public_url(remote->url) : NULL;
    if (!remote->public_url || (token && !remote->token_header))
        return fail_memory(error);
    if ((!starts_with(url, "http://") && !starts_with(url, "https://")) || strpbrk(url, "?# "))
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "'%s' is not a server's URL, such as https://symbols.example.com",
                    remote->public_url);
    return jansson_load(error) && (remote->web = web_open(error));
}

void remote_close(struct remote *remote)
{
    web_close(&remote->web);
    free(remote->url);
    free(remote->public_url);
    free(remote->token_header);
}

bool fail_foreign_reply(const char *place, struct symd_error *error)
{
    return fail(error, SYMD_ERROR_FORMAT, "%s: the reply is not one of symd's; check the address",
                place);
}

static const char *advice_on(const struct remote *remote, unsigned status)
{
    if (status == 401 || status == 403)
        return remote->token_header ? "check SYMD_TOKEN" : "set SYMD_TOKEN";
    return status == 413 ? "raise the proxy's limit, such as nginx's client_max_body_size"
                         : "check that this is the address of a 'symd serve --http'";
}

static bool explain(const struct remote *remote, const struct web_reply *reply,
                    struct symd_error *error)
{
    AUTO_DOCUMENT json_t *body = document_parse(reply->complaint, strlen(reply->complaint), NULL);
    struct symd_error cause;
    bool may_pass = reply->outcome != WEB_ANSWERED || reply->status == 408 ||
                    reply->status == 429 || reply->status >= 500;
    if (read_error(member_of(body, "error"), &cause))
        return fail(error, may_pass ? SYMD_ERROR_UNAVAILABLE : cause.status, "%s: %s",
                    remote->public_url, cause.message);
    if (may_pass)
        return fail(error, SYMD_ERROR_UNAVAILABLE, "%s is unavailable (%s)", remote->public_url,
                    reply->cause);
    return fail(error, SYMD_ERROR_IO, "%s: refused with %s; %s", remote->public_url, reply->cause,
                advice_on(remote, reply->status));
}

bool remote_ask(struct remote *remote, const char *route, struct web_request request,
                struct symd_error *error)
{
    AUTO_FREE char *url = string_format("%s%s", remote->url, route);
    if (!url)
        return fail_memory(error);
    request.url = url;
    request.headers[1] = remote->token_header;
    request.stall_seconds = STALL_SECONDS;
    request.most_bytes = LONGEST_REPLY;
    struct web_reply reply;
    bool ok = web_ask(remote->web, &request, &reply);
    remote->retry_after = reply.retry_after;
    return ok || explain(remote, &reply, error);
}
