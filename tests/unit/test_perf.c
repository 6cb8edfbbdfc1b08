/* The tables behind a recording, against models that are too simple to be wrong. */
#include "symd/formats/perf/order.h"
#include "symd/formats/perf/patterns.h"
#include "symd/resolve/sorted_lines.h"
#include "symd/resolve/space.h"

#include "unit.h"

enum {
    ADDRESSES = 64,
    PROCESSES = 3,
};

TEST(spaces_agree_with_a_table_of_every_address)
{
    uint64_t seed = 1;
    struct space_pool pool = {0};
    struct space *spaces[PROCESSES] = {0};
    uint32_t model[PROCESSES][ADDRESSES];
    memset(model, 0xff, sizeof model);
    for (uint32_t step = 0; step < 3000; step++) {
        size_t process = random_below(&seed, PROCESSES), parent = random_below(&seed, PROCESSES);
        if (step % 10 == 0 && parent != process) {
            space_release(&pool, &spaces[process]);
            spaces[process] = space_share(spaces[parent]);
            memcpy(model[process], model[parent], sizeof model[0]);
        }
        uint64_t start = random_below(&seed, ADDRESSES);
        uint64_t end = min_u64(ADDRESSES, start + random_below(&seed, 20));
        uint32_t image = step % 4 ? step : NO_ID;
        assert_true(space_map(&pool, &spaces[process], (struct mapping){start, end, step, image}));
        for (uint64_t address = start; address < end; address++)
            model[process][address] = image;

        for (size_t i = 0; i < PROCESSES; i++) {
            for (uint64_t address = 0; address < ADDRESSES; address++) {
                const struct mapping *found = space_find(spaces[i], address);
                assert_int_equal(found ? found->image : NO_ID, model[i][address]);
                assert_true(!found || found->base == found->image);
            }
        }
    }
    space_pool_free(&pool);
}

struct tally {
    uint64_t last_time;
    uint64_t count;
    uint64_t out_of_order;
};

static void check_record(void *context, const struct record *record, uint64_t time)
{
    struct tally *tally = context;
    struct cursor body = record->body;
    assert_int_equal(cursor_u64(&body), time);
    tally->out_of_order += time < tally->last_time;
    tally->last_time = time;
    tally->count++;
}

/* Four buffers are emptied in turn, each a little later than the one before. */
static struct tally replay(size_t capacity, bool marks_rounds, bool may_use_thread,
                           uint64_t *late_count)
{
    struct tally tally = {0};
    struct record_queue queue = {check_record, &tally, capacity, .may_use_thread = may_use_thread};
    uint64_t seed = 2, now = 1000, written_until[4] = {0}, added = 0;
    for (int round = 0; round < 600; round++) {
        for (size_t cpu = 0; cpu < COUNT_OF(written_until); cpu++) {
            now += random_below(&seed, 100);
            for (uint64_t time = written_until[cpu]; (time += 1 + random_below(&seed, 9)) <= now;) {
                struct bytes body = {(const uint8_t *)&time, sizeof time};
                struct record record = {PERF_RECORD_MMAP, 0,
                                        .body = cursor_at(body, 0, HOST_IS_BIG_ENDIAN)};
                record_queue_add(&queue, &record, time);
                added++;
            }
            written_until[cpu] = now;
        }
        if (marks_rounds)
            record_queue_end_round(&queue);
        assert_true(queue.waiting.entries.count < (may_use_thread ? 40000 : 4000));
    }
    record_queue_drain(&queue);
    assert_int_equal(tally.count, added);
    *late_count = queue.late_count;
    record_queue_free(&queue);
    return tally;
}

TEST(records_come_out_in_time_order_or_are_counted_as_late)
{
    uint64_t late_count;
    assert_int_equal(replay(SIZE_MAX, true, false, &late_count).out_of_order, 0);
    assert_int_equal(replay(SIZE_MAX, true, true, &late_count).out_of_order, 0);
    assert_int_equal(replay(60000, false, false, &late_count).out_of_order, 0);
    assert_int_equal(late_count, 0);
    assert_int_not_equal(replay(1000, false, false, &late_count).out_of_order, 0);
    assert_int_not_equal(late_count, 0);
}

/* Each three share a hash, and the table grows twice. */
TEST(a_pattern_is_numbered_once_and_never_taken_for_another)
{
    const uint32_t count = 9000;
    struct patterns patterns = {0};
    for (uint32_t step = 0; step < 2 * count; step++) {
        uint64_t number = step % count, body[] = {number / 4, number % 4 == 1};
        struct pattern_key key = {{.tid = number % 4 == 0, .chain_size = number % 2 ? 16 : 8},
                                  (uint8_t *)body,
                                  (uint32_t)hash_u64(number / 3)};
        const struct pattern *found;
        patterns_find(&patterns, &key, 1, &found);
        const struct pattern *added = patterns_add(&patterns, &key);
        assert_int_equal(added->number, number);
        assert_memory_equal(added->chain, body, key.head.chain_size);
        assert_true(!found || (found == added && step >= count));
        assert_true(found || step < count || number % 3);
    }
    patterns_free(&patterns);
}

TEST(sorted_lines_give_every_alias_of_the_nearest_symbol)
{
    uint64_t seed = 1;
    for (size_t count = 0; count < 60; count++) {
        AUTO_TEXT struct text text = {0};
        uint64_t addresses[ADDRESSES], last = 0;
        size_t starts[ADDRESSES];
        for (size_t i = 0; i < count; i++) {
            addresses[i] = last += random_below(&seed, 3);
            starts[i] = text.length;
            text_format(&text, "%016jx T %.*s%zu\n", (uintmax_t)last, (int)(i % 5), "_____", i / 5);
        }
        starts[count] = text.length;
        struct bytes lines = {(const uint8_t *)text_terminated(&text), text.length};
        for (uint64_t address = 0, end; address <= last + 1; address++) {
            size_t passed = 0, first = 0;
            while (passed < count && addresses[passed] <= address)
                passed++;
            while (first < passed &&
                   (addresses[first] < addresses[passed - 1] || !addresses[first]))
                first++;
            struct bytes found = sorted_lines_at(lines, address, &end);
            assert_ptr_equal(found.data, lines.data + starts[first]);
            assert_int_equal(found.size, starts[passed] - starts[first]);
            assert_int_equal(end, passed < count ? addresses[passed] : UINT64_MAX);
        }
        assert_int_equal(sorted_lines_find(lines, "__1"), count > 7 ? addresses[7] : 0);
        assert_int_equal(sorted_lines_find(lines, "10"), count > 50 ? addresses[50] : 0);
        assert_int_equal(sorted_lines_find(lines, "_"), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spaces_agree_with_a_table_of_every_address),
        cmocka_unit_test(records_come_out_in_time_order_or_are_counted_as_late),
        cmocka_unit_test(a_pattern_is_numbered_once_and_never_taken_for_another),
        cmocka_unit_test(sorted_lines_give_every_alias_of_the_nearest_symbol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
