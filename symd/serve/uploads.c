#include "symd/serve/uploads.h"

#include "cache/notes.h"
#include "symd/import/find.h"
#include "symd/serve/debuginfod.h"

bool upload_prepare(struct exchange *exchange, struct symd_error *error)
{
    struct service *service = exchange->service;
    const char *path = exchange->access.path, *rest = "";
    struct intake_options options = {service->symbolizer, service->max_upload,
                                     .label = exchange_parameter(exchange, "label")};
    const char *hex = exchange_parameter(exchange, "build_id");
    if (starts_with(path, BUILD_ROUTE)) {
        options.expected = debuginfod_split_route(path + strlen(BUILD_ROUTE), &rest);
        if (!options.expected.size || !*rest)
            return fail(
                error, SYMD_ERROR_ARGUMENT,
                "PUT goes to /buildid/ID/debuginfo, /buildid/ID/executable or /v1/publish/");
    } else {
        options.name = path + strlen(PUBLISH_ROUTE);
        if (hex && !parse_build_id(hex, &options.expected, error))
            return false;
    }
    exchange->longest_body = service->max_upload;
    if (!(exchange->intake = calloc(1, sizeof *exchange->intake)))
        return fail_memory(error);
    return (exchange->spool = intake_begin(exchange->intake, &options, error)) >= 0;
}

static bool store_upload(struct service *service, struct intake *intake, struct symd_error *error)
{
    sem_wait(&service->imports);
    service->janitor.busy++;
    bool is_pinned = !depot_has_bucket(&intake->depot);
    bool ok = intake_examine(intake, error) &&
              (!is_pinned || janitor_reserve(&service->janitor, intake->size, error));
    if (ok) {
        ok = intake_store(intake, error);
        janitor_settle(&service->janitor, intake->size, is_pinned, ok);
    }
    service->janitor.busy--;
    sem_post(&service->imports);
    return ok;
}

enum MHD_Result upload_answer(struct exchange *exchange)
{
    struct service *service = exchange->service;
    struct intake *intake = exchange->intake;
    struct symd_error error;
    if (!store_upload(service, intake, &error))
        return exchange_refuse(exchange, &error);
    vector_each(build, &intake->builds)
        missing_builds_forget(&service->missing, build_id_format(&build->deposit.id).hex);
    tally_add(&service->tally, COUNT_PUBLISHED, intake->builds.count);
    if (intake->builds.count == 1)
        exchange->access.build_id = intake->builds.items->deposit.id;
    struct json_writer json = {.out = &exchange->piece};
    json_begin_object(&json, NULL);
    intake_report(intake, &json);
    json_end_object(&json);
    json_end_line(&json);
    return exchange_respond(exchange, MHD_HTTP_OK, "application/json");
}

enum MHD_Result upload_list_digests(struct exchange *exchange)
{
    CLEANUP(depot_close) struct depot depot = {.search = &exchange->service->symbolizer->search};
    AUTO_TEXT struct text digests = {0};
    struct build_id id;
    struct symd_error error;
    if (!parse_build_id(exchange_parameter(exchange, "build_id") ?: "", &id, &error) ||
        !depot_read_digests(&depot, &id, &digests, &error))
        return exchange_refuse(exchange, &error);
    struct json_writer json = {.out = &exchange->piece};
    json_begin_object(&json, NULL);
    json_put_number(&json, "max_upload", exchange->service->max_upload);
    json_begin_array(&json, "digests");
    size_t position = 0;
    int length;
    for (const char *member; (member = set_next(&digests, &position, &length));) {
        AUTO_FREE char *digest = string_format("%.*s", length, member);
        json_put_string(&json, NULL, digest);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
    return exchange_respond(exchange, MHD_HTTP_OK, "application/json");
}
