/* What symd/cache.h offers that no command shows. The file to add is this program itself. */
#include "unit.h"

#include "cache/inventory.h"
#include "symd/core/symbolizer.h"

#include <symd/cache.h>

struct fixture {
    char folder[32];
    struct symd_symbolizer *symbolizer;
    struct build_id id;
    bool changed;
    unsigned failures;
    char other_file[32];
};

static int set_up(void **state)
{
    static struct fixture fixture;
    fixture = (struct fixture){.folder = "/tmp/symd-test-XXXXXX"};
    struct symd_options options = {.size = sizeof options, .cache_dir = mkdtemp(fixture.folder)};
    fixture.symbolizer = options.cache_dir ? symd_symbolizer_new(&options, NULL) : NULL;
    *state = &fixture;
    return fixture.symbolizer ? 0 : -1;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    symd_symbolizer_free(fixture->symbolizer);
    remove_tree(fixture->folder);
    return 0;
}

static void on_added(void *context, const struct symd_cache_addition *addition)
{
    struct fixture *fixture = context;
    fixture->id = build_id_parse(addition->build_id);
    fixture->changed = addition->changed;
}

static void on_failed(void *context, const struct symd_error *error)
{
    assert_int_equal(error->status, SYMD_ERROR_NOT_FOUND);
    ((struct fixture *)context)->failures++;
}

static bool on_other_file(void *context, struct symd_member *member, struct symd_error *error)
{
    struct fixture *fixture = context;
    return symd_member_read(member, fixture->other_file, strlen("Name:"), error) > 0;
}

static bool has_index(const struct fixture *fixture)
{
    struct store_entry entry;
    assert_true(store_read_entry(&fixture->symbolizer->store, &fixture->id, &entry));
    return store_entry_has(&entry, STORE_INDEX);
}

static void indexing_can_be_left_for_later(void **state)
{
    struct fixture *fixture = *state;
    const char *self = "/proc/self/exe";
    struct symd_cache_add_options options = {
        .size = sizeof options, .added = on_added, .context = fixture, .skip_index = true};
    assert_true(symd_cache_add(fixture->symbolizer, &self, 1, &options, NULL));
    assert_true(fixture->changed);
    assert_false(has_index(fixture));

    struct build_id_text id = build_id_format(&fixture->id);
    char *path = symd_cache_find(fixture->symbolizer, id.hex, SYMD_FILE_EXECUTABLE, NULL);
    assert_true(path && starts_with(path, fixture->folder));
    free(path);

    assert_true(symd_cache_add(fixture->symbolizer, (const char *[]){id.hex}, 1, NULL, NULL));
    assert_true(has_index(fixture));
}

static void every_failure_is_told_and_the_first_is_returned(void **state)
{
    struct fixture *fixture = *state;
    const char *inputs[] = {"/absent/first", "/absent/second", "/proc/self/status"};
    struct symd_cache_add_options options = {.size = sizeof options,
                                             .other_file = on_other_file,
                                             .failed = on_failed,
                                             .context = fixture};
    struct symd_error error;
    assert_false(symd_cache_add(fixture->symbolizer, inputs, COUNT_OF(inputs), &options, &error));
    assert_true(starts_with(error.message, inputs[0]));
    assert_int_equal(fixture->failures, 2);
    assert_string_equal(fixture->other_file, "Name:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(indexing_can_be_left_for_later, set_up, tear_down),
        cmocka_unit_test_setup_teardown(every_failure_is_told_and_the_first_is_returned, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
