#include "symd/serve/service.h"

#include "symd/core/freshness.h"
#include "symd/core/provenance.h"

void service_init(struct service *service, struct symd_symbolizer *symbolizer)
{
    *service = (struct service){
        .symbolizer = symbolizer,
        .modules = {symbolizer, &service->indexer, .max_memory = UINT64_MAX},
        .indexer = {symbolizer, .janitor = &service->janitor},
        .janitor = {symbolizer, .max_size = UINT64_MAX},
        .stop_event = -1,
    };
    sem_init(&service->imports, 0, MOST_IMPORTS);
}

void service_free(struct service *service)
{
    module_table_free(&service->modules);
    memo_shelf_free(&service->memos);
    missing_builds_free(&service->missing);
    tokens_free(&service->tokens);
    access_log_close(&service->log);
    close_descriptor(&service->stop_event);
}

struct open_module *service_borrow(struct service *service, struct module_name name,
                                   struct symd_error *error)
{
    struct open_module *entry = module_table_borrow(&service->modules, name, error);
    if (!entry) {
        if (name.build_id && error->status == SYMD_ERROR_NOT_FOUND)
            missing_builds_note(&service->missing, name.build_id);
        if (!name.path && error->status == SYMD_ERROR_NOT_FOUND && service->tokens.path)
            error_set(error, SYMD_ERROR_NOT_FOUND,
                      "no file with build-id %s was found; send it with 'symd publish'",
                      name.build_id);
        return NULL;
    }
    if (name.build_id && !atomic_exchange(&entry->was_announced, true))
        missing_builds_forget(&service->missing, name.build_id);
    struct symd_error outage;
    if (!module_outage(entry->module, &outage) ||
        (module_holdings(entry->module) & (ELF_HOLDS_DWARF | ELF_HOLDS_SYMTAB)))
        return entry;
    error_set(error, outage.status, "%s has no symbols here, and %s",
              symd_module_info(entry->module)->name, outage.message);
    module_table_give_back(&service->modules, entry);
    return NULL;
}

void put_error_members(struct service *service, struct json_writer *json,
                       const struct symd_error *error)
{
    json_put_string(json, "code", error_code(error->status));
    json_put_string(json, "message", error->message);
    if (error->status == SYMD_ERROR_UNAVAILABLE)
        json_put_number(json, "retry_after",
                        upstreams_retry_after(&service->symbolizer->upstreams));
}

void put_error(struct service *service, struct json_writer *json, const char *key,
               const struct symd_error *error)
{
    json_begin_object(json, key);
    put_error_members(service, json, error);
    json_end_object(json);
}

void write_refusal(struct service *service, struct text *out, const struct symd_error *error)
{
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_null(&json, "id");
    put_error(service, &json, "error", error);
    json_end_object(&json);
    json_end_line(&json);
}

bool fail_too_long(struct symd_error *error)
{
    return fail(error, SYMD_ERROR_LIMIT, "a request may be %d MiB long; send several smaller ones",
                LONGEST_REQUEST >> 20);
}
