/* The containers that lookups rest on, each against a slow and obvious model. */
#include "symd/base/arena.h"
#include "symd/base/build_id.h"
#include "symd/base/crc32c.h"
#include "symd/base/intervals.h"
#include "symd/base/parallel.h"
#include "symd/base/sort.h"

#include <sched.h>

#include "unit.h"

enum {
    SPACE = 120
};

static uint32_t model_winner(const interval_list *intervals, uint64_t address)
{
    const struct interval *best = NULL;
    vector_each(interval, intervals) {
        bool is_better = !best || interval->rank < best->rank ||
                         (interval->rank == best->rank && interval->value < best->value);
        if (interval->start <= address && address < interval->end && is_better)
            best = interval;
    }
    return best ? best->value : NO_ID;
}

TEST(a_span_map_gives_the_winner_and_how_long_it_holds)
{
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        uint64_t base = round % 2 ? 0 : UINT64_MAX - SPACE;
        AUTO_VECTOR interval_list intervals = {0};
        for (uint64_t count = random_below(&seed, 60); count; count--) {
            uint64_t start = random_below(&seed, SPACE);
            uint64_t end = min_u64(start + random_below(&seed, 20), SPACE);
            struct interval interval = {base + start, base + end, (uint32_t)random_below(&seed, 3),
                                        (uint32_t)random_below(&seed, 50)};
            assert_true(vector_push(&intervals, interval));
        }
        CLEANUP(span_map_free) struct span_map map;
        assert_true(span_map_build(&map, &intervals));
        for (uint64_t address = base; address < base + SPACE; address++) {
            uint64_t end = base + SPACE;
            uint32_t value = span_map_find(&map, address, &end);
            assert_true(end > address);
            assert_int_equal(value, model_winner(&intervals, address));
            assert_int_equal(value, model_winner(&intervals, end - 1));
        }
    }
}

TEST(sorting_is_stable_for_keys_of_any_width)
{
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        uint64_t mask = (random_next(&seed) >> random_below(&seed, 64)) << random_below(&seed, 64);
        AUTO_VECTOR keyed_list list = {0};
        uint64_t checksum = 0;
        for (uint64_t i = 0, count = random_below(&seed, 300); i < count; i++) {
            struct keyed item = {random_next(&seed) & mask, i};
            assert_true(vector_push(&list, item));
            checksum += hash_u64(item.key + hash_u64(item.value));
        }
        assert_true(keyed_sort(&list));
        vector_each(item, &list) {
            checksum -= hash_u64(item->key + hash_u64(item->value));
            if (item > list.items)
                assert_true(item[-1].key < item->key ||
                            (item[-1].key == item->key && item[-1].value < item->value));
        }
        assert_int_equal(checksum, 0);
    }
}

TEST(tables_keep_their_contents_as_they_grow)
{
    CLEANUP(interner_free) struct interner interner = {0};
    CLEANUP(id_map_free) struct id_map map = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 5000; i++) {
            uint64_t key = (uint64_t)(i + 1) << 32;
            assert_int_equal(intern(&interner, &key, sizeof key), i * sizeof key);
            uint32_t *id = id_map_slot(&map, key);
            assert_int_equal(*id, pass ? i : NO_ID);
            *id = i;
        }
    }
}

TEST(arena_memory_does_not_move)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (int pass = 0; pass < 2; pass++) {
        const char *first = arena_join(&arena, (const char *[]){"a", "", "bc", NULL});
        for (size_t size = 1; size < 9 << 20; size *= 3)
            memset(arena_allocate(&arena, size), 0xff, size);
        assert_string_equal(first, "abc");
        arena_reset(&arena);
    }
    assert_null(arena_allocate(&arena, SIZE_MAX));
}

TEST(both_checksum_paths_give_crc32c)
{
    assert_int_equal(crc32c("123456789", 9), 0xe3069283); /* the algorithm's check value */
    uint64_t seed = 3;
    uint8_t data[100];
    for (size_t size = 0; size < sizeof data; size++) {
        data[size] = (uint8_t)random_next(&seed);
        assert_int_equal(crc32c(data + 1, size), crc32c_portable(data + 1, size));
        uint32_t checksums[CRC_LANE_COUNT];
        size_t block = size / CRC_LANE_COUNT;
        crc32c_of_blocks(data, block, checksums);
        for (size_t i = 0; i < CRC_LANE_COUNT; i++)
            assert_int_equal(checksums[i], crc32c_portable(data + i * block, block));
    }
}

TEST(build_ids_read_in_either_case_and_nothing_else_does)
{
    struct build_id id = build_id_parse("00fFa1");
    assert_string_equal(build_id_format(&id).hex, "00ffa1");
    const char *const bad[] = {"", "ab", "abcde", "abcg", "00000000", "../../ab"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(build_id_parse(bad[i]).size, 0);
}

struct relay {
    size_t carried[PARALLEL_MAX_SLOTS];
    size_t consumed;
    size_t mistakes;
    unsigned threads;
};

static void hand_over(void *context, size_t index, unsigned slot)
{
    ((struct relay *)context)->carried[slot] = index;
    if (hash_u64(index) % 8 == 0)
        sched_yield();
}

static void take_over(void *context, size_t index, unsigned slot)
{
    struct relay *relay = context;
    relay->mistakes +=
        index != relay->consumed++ || relay->carried[slot] != index || slot >= 2 * relay->threads;
}

TEST(what_is_produced_on_any_thread_is_consumed_in_order)
{
    const unsigned thread_counts[] = {1, 2, 7, PARALLEL_MAX_THREADS};
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        for (size_t count = 0; count < 1000; count = count * 8 + 1) {
            struct relay relay = {.threads = thread_counts[i]};
            parallel_in_order(relay.threads, count, hand_over, take_over, &relay);
            assert_int_equal(relay.consumed, count);
            assert_int_equal(relay.mistakes, 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_span_map_gives_the_winner_and_how_long_it_holds),
        cmocka_unit_test(sorting_is_stable_for_keys_of_any_width),
        cmocka_unit_test(tables_keep_their_contents_as_they_grow),
        cmocka_unit_test(arena_memory_does_not_move),
        cmocka_unit_test(what_is_produced_on_any_thread_is_consumed_in_order),
        cmocka_unit_test(both_checksum_paths_give_crc32c),
        cmocka_unit_test(build_ids_read_in_either_case_and_nothing_else_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
