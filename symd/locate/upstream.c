#include "symd/locate/upstream.h"

#include "cache/homes.h"
#include "cache/store.h"
#include "symd/base/clock.h"
#include "symd/base/file.h"
#include "symd/base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

/* In the User-Agent, since that is a header which proxies and elfutils' debuginfod pass on. */
#define VIA " (via "
#define SPACES " \t\r\n"

enum {
    MEMO_COUNT = 4096,
    MEMO_SECONDS = 2,
    PATIENCE = 5,       /* builds that may fail in a row before their server is blamed */
    LONGEST_PAUSE = 8,  /* in seconds, unless the failure itself took longer */
    LONGEST_WAIT = 30,  /* the same, in that case */
    LONGEST_VIA = 1024, /* bytes */
    DEFAULT_TIMEOUT = 90,
    DEFAULT_RETRIES = 2,
};

/* A miss of one file, or a failure for a build. A newer one may take its slot. */
struct upstream_memo {
    uint64_t key;
    uint64_t until;
};

static bool add_server(struct upstreams *upstreams, const char *word, size_t length)
{
    static const char route[] = "/buildid";
    while (length && word[length - 1] == '/')
        length--;
    if (length > strlen(route) && starts_with(word + length - strlen(route), route))
        length -= strlen(route);
    struct upstream server = {.url = strndup(word, length)};
    server.public_url = server.url ? web_public_url(server.url) : NULL;
    if (server.public_url && vector_push(&upstreams->all, server))
        return true;
    free(server.url);
    free(server.public_url);
    return false;
}

static void read_headers_file(struct text *headers)
{
    const char *path = environment_value("DEBUGINFOD_HEADERS_FILE");
    CLEANUP(file_unmap) struct bytes contents = {0};
    if (path && file_map(path, &contents, NULL))
        text_append(headers, contents.data, contents.size);
}

static bool read_environment(struct upstreams *upstreams)
{
    uint64_t name = clock_steady();
    getentropy(&name, sizeof name);
    snprintf(upstreams->own_name, sizeof upstreams->own_name, "%016" PRIx64, name);
    if (upstreams->bucket.url && !vector_push(&upstreams->all, (struct upstream){0}))
        return false;
    const char *at = environment_value("DEBUGINFOD_URLS");
    /* Fedora puts its policy for signatures among the addresses. */
    for (; at && *(at += strspn(at, SPACES)); at += strcspn(at, SPACES))
        if (!starts_with(at, "ima:") && !add_server(upstreams, at, strcspn(at, SPACES)))
            return false;
    read_headers_file(&upstreams->headers);
    return text_terminated(&upstreams->headers) &&
           (upstreams->memos = calloc(MEMO_COUNT, sizeof *upstreams->memos));
}

static void forget_environment(struct upstreams *upstreams)
{
    vector_each(upstream, &upstreams->all) {
        free(upstream->url);
        free(upstream->public_url);
    }
    vector_free(&upstreams->all);
    text_free(&upstreams->headers);
}

bool upstreams_prepare(struct upstreams *upstreams)
{
    HOLD_LOCK(&upstreams->lock);
    if (!upstreams->memos && !read_environment(upstreams))
        forget_environment(upstreams);
    return upstreams->memos != NULL;
}

void upstreams_free(struct upstreams *upstreams)
{
    forget_environment(upstreams);
    bucket_free(&upstreams->bucket);
    free(upstreams->memos);
}

static uint64_t setting(const char *variable, uint64_t otherwise)
{
    const char *value = environment_value(variable);
    long long number = value ? strtoll(value, NULL, 10) : 0;
    return !value ? otherwise : number < 0 ? 0 : (uint64_t)number;
}

static void ask(struct upstreams *upstreams, const struct upstream *upstream, struct web *web,
                const struct upstream_wish *wish, struct web_reply *reply)
{
    struct web_request request = {
        .write = wish->write, .context = wish->context, .unless_size = wish->unless_size};
    wish->restart(wish->context);
    if (!upstream->url) {
        bucket_ask(&upstreams->bucket, web, wish->id, wish->name, request, reply);
        return;
    }
    AUTO_FREE char *url =
        string_format("%s/buildid/%s/%s", upstream->url, build_id_format(wish->id).hex, wish->name);
    char agent[2 * LONGEST_VIA];
    snprintf(agent, sizeof agent, "symd/" SYMD_VERSION VIA "%s%s%s)", wish->via ? wish->via : "",
             wish->via ? " " : "", upstreams->own_name);
    request.url = url;
    request.agent = agent;
    request.headers[0] = upstreams->headers.data;
    request.stall_seconds = setting("DEBUGINFOD_TIMEOUT", DEFAULT_TIMEOUT);
    request.most_seconds = setting("DEBUGINFOD_MAXTIME", 0);
    request.most_bytes = setting("DEBUGINFOD_MAXSIZE", 0);
    web_ask(web, &request, reply);
}

/* A NULL name stands for the whole build. */
static uint64_t key_of(const struct upstream *upstream, const struct build_id *id, const char *name)
{
    return hash_u64((uintptr_t)upstream ^ hash_bytes(id->bytes, id->size)) ^
           (name ? hash_bytes(name, strlen(name)) : 0);
}

static struct upstream_memo *memo_for(struct upstreams *upstreams, uint64_t key)
{
    return &upstreams->memos[key % MEMO_COUNT];
}

static bool remembers(struct upstreams *upstreams, uint64_t key)
{
    return memo_for(upstreams, key)->key == key && clock_steady() < memo_for(upstreams, key)->until;
}

static void remember(struct upstreams *upstreams, uint64_t key)
{
    *memo_for(upstreams, key) = (struct upstream_memo){key, clock_steady() + MEMO_SECONDS * SECOND};
}

static enum upstream_answer unavailable(const struct upstreams *upstreams,
                                        const struct upstream *upstream, struct symd_error *error)
{
    error_set(error, SYMD_ERROR_UNAVAILABLE, "%s is unavailable (%s); try again, or check %s",
              upstream->url ? upstream->public_url : upstreams->bucket.place, upstream->cause,
              upstream->url ? "DEBUGINFOD_URLS" : "the bucket and the AWS_* variables");
    return UPSTREAM_UNAVAILABLE;
}

/* UPSTREAM_FOUND if only asking can tell. */
static enum upstream_answer recall(struct upstreams *upstreams, const struct upstream *upstream,
                                   const struct upstream_wish *wish, struct symd_error *error)
{
    HOLD_LOCK(&upstreams->lock);
    if (clock_steady() < upstream->paused_until ||
        remembers(upstreams, key_of(upstream, wish->id, NULL)))
        return unavailable(upstreams, upstream, error);
    return remembers(upstreams, key_of(upstream, wish->id, wish->name)) ? UPSTREAM_MISS
                                                                        : UPSTREAM_FOUND;
}

/* elfutils' debuginfod answers a route that it lacks with 503, and others with what they like. */
static bool may_lack_route(const struct upstream *upstream, const char *name,
                           const struct web_reply *reply)
{
    enum store_kind kind = store_kind_named(name);
    return upstream->url && !upstream->is_symd && kind != STORE_EXECUTABLE &&
           kind != STORE_DEBUGINFO && reply->outcome == WEB_ANSWERED && reply->status != 429 &&
           reply->status != 502 && reply->status != 504;
}

static void note_failure(struct upstreams *upstreams, struct upstream *upstream,
                         const struct build_id *id, const struct web_reply *reply, uint64_t start)
{
    uint64_t key = key_of(upstream, id, NULL), now = clock_steady();
    bool is_servers_fault = reply->outcome == WEB_UNREACHABLE || web_said(reply, 429);
    memcpy(upstream->cause, reply->cause, sizeof upstream->cause);
    if (now < upstream->paused_until) /* it was asked before the pause, along with others */
        return;
    /* A build that keeps failing says nothing new about the others. */
    if (is_servers_fault)
        upstream->failures = (unsigned)max_u64(upstream->failures + 1, PATIENCE);
    else if (memo_for(upstreams, key)->key == key)
        upstream->failures += upstream->failures >= PATIENCE;
    else
        upstream->failures++;
    if (!is_servers_fault)
        remember(upstreams, key);
    if (upstream->failures < PATIENCE)
        return;
    uint64_t pause = min_u64(1U << min_u64(upstream->failures - PATIENCE, 8), LONGEST_PAUSE);
    pause = max_u64(pause, max_u64((now - start) / SECOND, reply->retry_after));
    upstream->paused_until = now + min_u64(pause, LONGEST_WAIT) * SECOND;
}

static enum upstream_answer judge(struct upstreams *upstreams, struct upstream *upstream,
                                  const struct upstream_wish *wish, const struct web_reply *reply,
                                  uint64_t start, struct symd_error *error)
{
    HOLD_LOCK(&upstreams->lock);
    upstream->is_symd |= reply->is_from_symd;
    bool is_found = web_said(reply, 200);
    bool is_miss = web_said(reply, 404) || web_said(reply, 410) || reply->outcome == WEB_UNWANTED;
    if (is_found || is_miss) {
        upstream->failures = 0;
        atomic_store(&upstream->was_warned_of, false);
    } else if (reply->outcome == WEB_TOO_LARGE || reply->outcome == WEB_STOPPED) {
        error_set(error, SYMD_ERROR_UNAVAILABLE, "the %s of %s %s", wish->name,
                  build_id_format(wish->id).hex,
                  reply->outcome == WEB_STOPPED ? "cannot be stored"
                                                : "is over DEBUGINFOD_MAXSIZE");
        return UPSTREAM_UNAVAILABLE;
    } else if (!may_lack_route(upstream, wish->name, reply)) {
        note_failure(upstreams, upstream, wish->id, reply, start);
        return unavailable(upstreams, upstream, error);
    }
    /* What one replica has put in the bucket, every other must find at once. */
    if (!is_found && upstream->url)
        remember(upstreams, key_of(upstream, wish->id, wish->name));
    return is_found ? UPSTREAM_FOUND : UPSTREAM_MISS;
}

enum upstream_answer upstream_get(struct upstreams *upstreams, struct upstream *upstream,
                                  const struct upstream_wish *wish, struct symd_error *error)
{
    enum upstream_answer answer = recall(upstreams, upstream, wish, error);
    if (answer != UPSTREAM_FOUND)
        return answer;
    AUTO_WEB struct web *web = web_open(error);
    if (!web)
        return UPSTREAM_UNAVAILABLE;
    struct web_reply reply;
    uint64_t start = clock_steady(), retries = setting("DEBUGINFOD_RETRY_LIMIT", DEFAULT_RETRIES);
    do {
        ask(upstreams, upstream, web, wish, &reply);
        upstreams->bytes += reply.received;
    } while (reply.outcome == WEB_BROKEN && retries--);
    answer = judge(upstreams, upstream, wish, &reply, start, error);
    upstreams->answers[answer]++;
    return answer;
}

unsigned upstreams_retry_after(struct upstreams *upstreams)
{
    HOLD_LOCK(&upstreams->lock);
    uint64_t now = clock_steady(), until = now + MEMO_SECONDS * SECOND;
    vector_each(upstream, &upstreams->all)
        until = max_u64(until, upstream->paused_until);
    return (unsigned)divide_up(until - now, SECOND);
}

unsigned upstreams_paused(struct upstreams *upstreams)
{
    HOLD_LOCK(&upstreams->lock);
    unsigned count = 0;
    vector_each(upstream, &upstreams->all)
        count += clock_steady() < upstream->paused_until;
    return count;
}

char *upstream_via_of(const char *agent)
{
    const char *via = agent ? strstr(agent, VIA) : NULL;
    if (!via)
        return NULL;
    via += strlen(VIA);
    return strndup(via, min_u64(strspn(via, "0123456789abcdef "), LONGEST_VIA));
}
