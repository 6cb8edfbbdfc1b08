/* Prints what symd/module.h says of the module on standard input, which has no path here. */
#include <inttypes.h>
#include <stdio.h>
#include <symd/module.h>
#include <symd/version.h>

static bool print_segment(void *context, const struct symd_segment *segment)
{
    (void)context;
    printf("segment %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n", segment->offset, segment->address,
           segment->size, segment->has_code);
    return true;
}

static bool print_function(void *context, const struct symd_function *function)
{
    (void)context;
    printf("function %" PRIu64 " %" PRIu64 " %d %s %s\n", function->address, function->size,
           function->is_alias, function->linkage_name, function->name);
    return true;
}

static bool print_first_copy(void *context, const struct symd_copy *copy)
{
    (void)context;
    printf("where %" PRIu64 "\n", symd_copy_range(copy, 0)->address);
    return false;
}

static void print_notice(void *context, enum symd_notice kind, const char *message)
{
    (void)context;
    printf("notice %d %s\n", kind, message);
}

/* As a program would that was built against earlier, or later, headers. */
static void ask(struct symd_module *module, size_t size, uint64_t later_field)
{
    struct {
        struct symd_where_options known;
        uint64_t later_field;
    } options = {{.size = size, .function = "outer"}, later_field};
    struct symd_error error;
    if (!symd_module_where(module, &options.known, print_first_copy, NULL, &error))
        printf("where %d %s\n", error.status, error.message);
}

int main(void)
{
    printf("version %s %d.%d.%d\n", symd_version(), SYMD_VERSION_MAJOR, SYMD_VERSION_MINOR,
           SYMD_VERSION_PATCH);
    struct symd_error error;
    struct symd_options options = {.size = sizeof options, .notify = print_notice};
    struct symd_symbolizer *symbolizer = symd_symbolizer_new(&options, &error);
    struct symd_module *module =
        symbolizer ? symd_module_open_descriptor(symbolizer, 0, "input", &error) : NULL;
    fclose(stdin);
    bool ok = module && symd_module_each_segment(module, print_segment, NULL, &error) &&
              symd_module_each_function(module, SYMD_NAMES_SHORT, print_function, NULL, &error);
    const size_t size = sizeof(struct symd_where_options);
    if (ok) {
        ask(module, size, 1);
        ask(module, size + 8, 0);
        ask(module, size + 8, 1);
        ask(module, size - 4, 0);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    symd_module_close(module);
    symd_symbolizer_free(symbolizer);
    return !ok;
}
