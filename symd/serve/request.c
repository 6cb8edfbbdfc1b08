#include "symd/serve/request.h"

#define refuse(error, ...) fail(error, SYMD_ERROR_ARGUMENT, __VA_ARGS__)

static const struct {
    const char *name;
    const char *members;
} operations[OPERATION_COUNT] = {
    [OPERATION_SYMBOLIZE] =
        {"symbolize", "id, op, module, addresses, file_offsets, return_addresses, names, details"},
    [OPERATION_STACKS] = {"stacks", "id, op, mappings, stacks, return_addresses, names"},
    [OPERATION_DEMANGLE] = {"demangle", "id, op, symbols, names"},
    [OPERATION_STATS] = {"stats", "id, op"},
    [OPERATION_MISSING] = {"missing", "id, op"},
};

static bool is_in_list(const char *word, const char *list)
{
    for (size_t length; *list; list += length + strspn(list + length, ", ")) {
        length = strcspn(list, ",");
        if (strncmp(word, list, length) == 0 && !word[length])
            return true;
    }
    return false;
}

/* A misspelt option would otherwise give answers that look right. */
static bool check_members(json_t *object, const char *what, const char *known,
                          struct symd_error *error)
{
    for (void *at = jansson.json_object_iter(object); at;
         at = jansson.json_object_iter_next(object, at)) {
        const char *key = jansson.json_object_iter_key(at);
        if (!is_in_list(key, known))
            return refuse(error, "%s has no '%.100s'; it takes: %s", what, key, known);
    }
    return true;
}

static bool read_operation(struct request *request, struct symd_error *error)
{
    const char *name = jansson.json_string_value(member_of(request->document, "op"));
    for (enum operation i = 0; name && i < OPERATION_COUNT; i++) {
        if (strcmp(name, operations[i].name) == 0) {
            request->operation = i;
            return check_members(request->document, name, operations[i].members, error);
        }
    }
    return refuse(error,
                  "'op' must be \"symbolize\", \"stacks\", \"demangle\", \"stats\" or \"missing\"");
}

static bool read_names(struct request *request, struct symd_error *error)
{
    const json_t *value = member_of(request->document, "names");
    const char *word = jansson.json_string_value(value);
    return !value || (word && parse_names_word(word, &request->options.names)) ||
           refuse(error, "'names' must be \"full\", \"short\" or \"raw\"");
}

static bool read_flag(struct request *request, const char *key, unsigned flag,
                      struct symd_error *error)
{
    const json_t *value = member_of(request->document, key);
    if (json_is_true(value))
        request->options.flags |= flag;
    return !value || json_is_boolean(value) || refuse(error, "'%s' must be true or false", key);
}

/* JSON strings are Unicode, and paths need not be. */
static bool read_path_bytes(struct request *request, const json_t *list, const char **path,
                            struct symd_error *error)
{
    size_t count = jansson.json_array_size(list);
    char *bytes = arena_allocate(&request->paths, count + 1);
    if (!(*path = bytes))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        json_int_t byte = jansson.json_integer_value(jansson.json_array_get(list, i));
        if (byte < 1 || byte > UINT8_MAX)
            return refuse(error, "'path' must be a string, or a list of bytes from 1 to 255");
        bytes[i] = (char)byte;
    }
    bytes[count] = '\0';
    return true;
}

static bool read_name(struct request *request, const json_t *object, bool allow_paths,
                      struct module_name *name, struct symd_error *error)
{
    const json_t *path = member_of(object, "path");
    const json_t *id = member_of(object, "build_id");
    if (path && !allow_paths)
        return refuse(error, "over HTTP a module is named by its 'build_id', never by a 'path'");
    if ((path && !json_is_string(path) && !json_is_array(path)) || (id && !json_is_string(id)))
        return refuse(error, "a module's 'path' and 'build_id' must be strings");
    *name = (struct module_name){jansson.json_string_value(path), jansson.json_string_value(id)};
    return !json_is_array(path) || read_path_bytes(request, path, &name->path, error);
}

static bool read_module(struct request *request, bool allow_paths, struct symd_error *error)
{
    json_t *module = member_of(request->document, "module");
    if (!read_name(request, module, allow_paths, &request->module, error))
        return false;
    if (!request->module.path && !request->module.build_id)
        return refuse(error, "'module' must be {\"path\":\"...\"} or {\"build_id\":\"...\"}");
    return check_members(module, "a module", "path, build_id", error);
}

static bool check_list(const json_t *list, const char *key, struct symd_error *error)
{
    if (!json_is_array(list))
        return refuse(error, "'%s' must be a list", key);
    return jansson.json_array_size(list) <= MOST_ITEMS ||
           fail(error, SYMD_ERROR_LIMIT, "a request may have %d %s; send several smaller ones",
                MOST_ITEMS, key);
}

/* `stack` is the list's position among the stacks, or SIZE_MAX if it is "addresses". */
static bool append_addresses(struct request *request, const json_t *list, size_t stack,
                             struct symd_error *error)
{
    static const char rule[] = "must be hexadecimal, of at most 64 bits, like \"0x1a2b\"";
    address_vector *addresses = &request->addresses;
    size_t count = jansson.json_array_size(list);
    if (addresses->count + count > MOST_ITEMS)
        return fail(error, SYMD_ERROR_LIMIT,
                    "a request may have %d addresses; send several smaller ones", MOST_ITEMS);
    if (!vector_reserve(addresses, count))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!read_address(jansson.json_array_get(list, i), &addresses->items[addresses->count++]))
            return stack == SIZE_MAX ? refuse(error, "addresses[%zu] %s", i, rule)
                                     : refuse(error, "stacks[%zu][%zu] %s", stack, i, rule);
    return true;
}

/* This list, and that of stacks, is empty if its items were taken from the text. */
static bool read_addresses(struct request *request, struct symd_error *error)
{
    const json_t *list = member_of(request->document, "addresses");
    return check_list(list, "addresses", error) && append_addresses(request, list, SIZE_MAX, error);
}

static bool read_stacks(struct request *request, struct symd_error *error)
{
    const json_t *list = member_of(request->document, "stacks"), *stack;
    if (!check_list(list, "stacks", error))
        return false;
    for (size_t i = 0; (stack = jansson.json_array_get(list, i)); i++) {
        if (!json_is_array(stack))
            return refuse(error, "stacks[%zu] must be a list of addresses", i);
        if (!append_addresses(request, stack, i, error))
            return false;
        if (!vector_push(&request->stack_ends, (uint32_t)request->addresses.count))
            return fail_memory(error);
    }
    const json_t *returns = member_of(request->document, "return_addresses");
    request->starts_with_return = json_is_true(returns);
    request->goes_on_with_returns = !json_is_false(returns);
    return read_flag(request, "return_addresses", 0, error);
}

static bool read_mapping(struct request *request, json_t *object, uint32_t position,
                         bool allow_paths, struct symd_error *error)
{
    struct request_mapping mapping = {.position = position};
    if (!read_address(member_of(object, "start"), &mapping.start) ||
        !read_address(member_of(object, "end"), &mapping.end) ||
        !read_address(member_of(object, "offset"), &mapping.offset) || mapping.end <= mapping.start)
        return refuse(error,
                      "mappings[%u] needs 'start', a greater 'end' and 'offset', like \"0x1000\", "
                      "as /proc/PID/maps has them",
                      position);
    if (!check_members(object, "a mapping", "build_id, path, start, end, offset", error) ||
        !read_name(request, object, allow_paths, &mapping.module, error))
        return false;
    if (mapping.module.build_id && !*mapping.module.build_id) /* as pprof has it for a JIT's */
        mapping.module.build_id = NULL;
    return vector_push(&request->mappings, mapping) || fail_memory(error);
}

static int compare_starts(const void *a, const void *b)
{
    return compare_u64(((const struct request_mapping *)a)->start,
                       ((const struct request_mapping *)b)->start);
}

static bool read_mappings(struct request *request, bool allow_paths, struct symd_error *error)
{
    const json_t *list = member_of(request->document, "mappings");
    if (!json_is_array(list))
        return refuse(error, "'mappings' must be a list");
    if (jansson.json_array_size(list) > MOST_MODULES)
        return fail(error, SYMD_ERROR_LIMIT,
                    "a request may have %d mappings; send only those that hold code", MOST_MODULES);
    for (uint32_t i = 0; i < jansson.json_array_size(list); i++)
        if (!read_mapping(request, jansson.json_array_get(list, i), i, allow_paths, error))
            return false;
    vector_sort(&request->mappings, compare_starts);
    vector_each(mapping, &request->mappings)
        if (mapping > request->mappings.items && mapping[-1].end > mapping->start)
            return refuse(error,
                          "mappings[%u] and mappings[%u] overlap; send one process's at a time",
                          mapping[-1].position, mapping->position);
    return true;
}

static bool read_symbols(struct request *request, struct symd_error *error)
{
    request->symbols = member_of(request->document, "symbols");
    if (!check_list(request->symbols, "symbols", error))
        return false;
    for (size_t i = 0; i < jansson.json_array_size(request->symbols); i++)
        if (!jansson.json_string_value(jansson.json_array_get(request->symbols, i)))
            return refuse(error, "symbols[%zu] must be a string", i);
    return true;
}

/* A client that pipelines needs the id of a bad request most, so it is sought in any text. */
static bool keep_id(struct request *request, const char *text, size_t length)
{
    static const char lead[] = "{\"id\":";
    const json_t *parsed = member_of(request->document, "id");
    if (request->document && !parsed)
        return true;
    AUTO_TEXT struct text alone = {0};
    text_string(&alone, lead);
    if (!json_text_copy_id(&alone, text, length))
        /* Its key is written with escapes, if it has one at all. */
        return !parsed ||
               (request->id = jansson.json_dumps(parsed, JSON_ENCODE_ANY | JSON_COMPACT));
    text_char(&alone, '}');
    if (alone.failed)
        return false;
    AUTO_DOCUMENT json_t *sound = parsed ? NULL : document_parse(alone.data, alone.length, NULL);
    return (!parsed && !sound) ||
           (request->id = strndup(alone.data + strlen(lead), alone.length - strlen(lead) - 1));
}

bool request_parse(struct request *request, const char *text, size_t length, bool allow_paths,
                   struct symd_error *error)
{
    *request = (struct request){.options.size = sizeof request->options};
    AUTO_TEXT struct text rest = {0};
    if (length > LONGEST_REQUEST) {
        (void)fail_too_long(error);
    } else if (json_text_take_addresses(&rest, &request->addresses, &request->stack_ends,
                                        MOST_ITEMS, text, length) &&
               (request->document = document_parse(rest.data, rest.length, error))) {
        text = rest.data;
        length = rest.length;
    } else { /* also after a failure above, so that the message has the true position */
        request->addresses.count = request->stack_ends.count = 0;
        request->document = document_parse(text, length, error);
    }
    if (!keep_id(request, text, min_u64(length, LONGEST_REQUEST)))
        return fail_memory(error);
    if (!request->document)
        return false;
    if (!read_operation(request, error) || !read_names(request, error))
        return false;
    if (request->operation == OPERATION_SYMBOLIZE)
        return read_module(request, allow_paths, error) && read_addresses(request, error) &&
               read_flag(request, "details", SYMD_LOOKUP_SYMBOLS, error) &&
               read_flag(request, "file_offsets", SYMD_LOOKUP_FILE_OFFSETS, error) &&
               read_flag(request, "return_addresses", SYMD_LOOKUP_RETURN_ADDRESSES, error);
    if (request->operation == OPERATION_STACKS)
        return read_mappings(request, allow_paths, error) && read_stacks(request, error);
    return request->operation != OPERATION_DEMANGLE || read_symbols(request, error);
}

void request_free(struct request *request)
{
    document_free(&request->document);
    free(request->id);
    arena_free(&request->paths);
    vector_free(&request->mappings);
    vector_free(&request->stack_ends);
    vector_free(&request->addresses);
    *request = (struct request){0};
}
