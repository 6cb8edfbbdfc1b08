#include "symd/web/bucket.h"

#include "cache/homes.h"
#include "symd/base/file.h"

#include <stdio.h>

#define SCHEME "s3://"
#define LAYOUT_VERSION "v1"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum {
    STALL_SECONDS = 20
};

static const char *either_variable(const char *first, const char *second)
{
    const char *value = environment_value(first);
    return value ? value : environment_value(second);
}

static int without_last_slashes(const char *text)
{
    size_t length = strlen(text);
    while (length && text[length - 1] == '/')
        length--;
    return (int)length;
}

static char *make_url(const char *name, int length, const char *region)
{
    const char *endpoint = either_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    AUTO_TEXT struct text url = {0};
    if (endpoint)
        text_format(&url, "%.*s/%.*s", without_last_slashes(endpoint), endpoint, length, name);
    else if (memchr(name, '.', (size_t)length)) /* as a host, it would not fit the certificate */
        text_format(&url, "https://s3.%s.amazonaws.com/%.*s", region, length, name);
    else
        text_format(&url, "https://%.*s.s3.%s.amazonaws.com", length, name, region);
    AUTO_FREE char *prefix =
        string_format("%.*s", without_last_slashes(name + length), name + length);
    web_escape(&url, prefix ? prefix : "", "/");
    text_string(&url, "/" LAYOUT_VERSION);
    return prefix && text_terminated(&url) ? strdup(url.data) : NULL;
}

bool bucket_init(struct bucket *bucket, const char *place, struct symd_error *error)
{
    const char *name = starts_with(place, SCHEME) ? place + strlen(SCHEME) : "";
    size_t length = strspn(name, NAME_LETTERS);
    if (!length || (name[length] && name[length] != '/'))
        return fail(error, SYMD_ERROR_ARGUMENT, "'%s' is not s3://BUCKET or s3://BUCKET/PREFIX",
                    place);
    const char *region = either_variable("AWS_REGION", "AWS_DEFAULT_REGION");
    const char *token = environment_value("AWS_SESSION_TOKEN");
    region = region ? region : "us-east-1";
    *bucket = (struct bucket){
        .place = strdup(place),
        .url = make_url(name, (int)length, region),
        .signing = string_format("aws:amz:%s:s3", region),
        .token_header = token ? string_format("x-amz-security-token: %s", token) : NULL,
        .key_id = environment_value("AWS_ACCESS_KEY_ID"),
        .secret_key = environment_value("AWS_SECRET_ACCESS_KEY"),
        .certificates = environment_value("AWS_CA_BUNDLE"),
    };
    if (!bucket->place || !bucket->url || !bucket->signing || (token && !bucket->token_header))
        return fail_memory(error);
    return (bucket->key_id && bucket->secret_key) ||
           fail(error, SYMD_ERROR_ARGUMENT,
                "%s: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; symd reads no other "
                "credentials",
                place);
}

void bucket_free(struct bucket *bucket)
{
    free(bucket->place);
    free(bucket->url);
    free(bucket->signing);
    free(bucket->token_header);
    *bucket = (struct bucket){0};
}

/* S3 explains itself as <Error><Code>AccessDenied</Code>... */
static void read_complaint(struct web_reply *reply)
{
    const char *code = strstr(reply->complaint, "<Code>");
    if (!code || reply->outcome != WEB_ANSWERED)
        return;
    code += strlen("<Code>");
    snprintf(reply->cause, sizeof reply->cause, "status %u, %.*s", reply->status,
             (int)min_u64(strspn(code, NAME_LETTERS), 100), code);
    if (starts_with(code, "NoSuchBucket"))
        reply->outcome = WEB_UNREACHABLE;
}

bool bucket_ask(const struct bucket *bucket, struct web *web, const struct build_id *id,
                const char *name, struct web_request request, struct web_reply *reply)
{
    AUTO_FREE char *url = string_format("%s/%s/%s", bucket->url, build_id_format(id).hex, name);
    request.url = url;
    request.signing = bucket->signing;
    request.key_id = bucket->key_id;
    request.secret_key = bucket->secret_key;
    request.certificates = bucket->certificates;
    request.stall_seconds = STALL_SECONDS;
    /* Hashing the body would mean reading it twice, and TLS protects it. */
    request.headers[WEB_MOST_HEADERS - 1] = "x-amz-content-sha256: UNSIGNED-PAYLOAD";
    request.headers[WEB_MOST_HEADERS - 2] = bucket->token_header;
    bool ok = web_ask(web, &request, reply);
    read_complaint(reply);
    return ok;
}

bool bucket_fail(const struct bucket *bucket, const struct web_reply *reply,
                 struct symd_error *error)
{
    bool is_refusal = reply->status == 401 || reply->status == 403;
    return fail(error, SYMD_ERROR_UNAVAILABLE, "%s is unavailable (%s); %s", bucket->place,
                reply->cause,
                is_refusal ? "the AWS_* keys must allow GetObject, PutObject and ListBucket"
                           : "try again, or check the bucket and the AWS_* variables");
}
