/*
 * An S3-compatible bucket that holds a copy of each published cache entry, as PREFIX/v1/ID/NAME.
 * Its settings come from the AWS_* variables alone. Any number of threads may use one.
 */
#ifndef WEB_BUCKET_H
#define WEB_BUCKET_H

#include "symd/base/build_id.h"
#include "symd/web/web.h"

/* A zeroed one is none. */
struct bucket {
    char *place; /* s3://BUCKET/PREFIX, for messages */
    char *url;   /* of the entries' folder */
    char *signing;
    char *token_header;
    const char *key_id;
    const char *secret_key;
    const char *certificates;
};

/* Makes no request. Free the bucket even on failure. */
bool bucket_init(struct bucket *bucket, const char *place, struct symd_error *error);
void bucket_free(struct bucket *bucket);

/*
 * web_ask() for one object. The request has no URL, and only the first half of its headers. A
 * missing bucket is not passed off as a missing object, but as WEB_UNREACHABLE.
 */
bool bucket_ask(const struct bucket *bucket, struct web *web, const struct build_id *id,
                const char *name, struct web_request request, struct web_reply *reply);

/* Fails with SYMD_ERROR_UNAVAILABLE. */
bool bucket_fail(const struct bucket *bucket, const struct web_reply *reply,
                 struct symd_error *error);

#endif
