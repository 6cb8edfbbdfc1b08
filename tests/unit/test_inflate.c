/* Inflating in pieces, against streams that zlib wrote. */
#include "unit.h"

#include "symd/base/parallel.h"
#include "symd/elf/deflate_blocks.h"
#include "symd/elf/inflate.h"

#include <stdatomic.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    SIZE = 1 << 20,
    ROOM = 2 * SIZE,
    CHUNK_SIZE = 50000,
    SMALL_BLOCKS = 2, /* a memory level, so that a small stream has many places to cut */
};

enum texture {
    FADING,   /* like .debug_info: copies are of fresh bytes, so a draft soon turns right */
    ECHOING,  /* like .debug_str: copies are of copies, so it never does */
    LOPSIDED, /* some pieces are far larger than others */
    TEXTURE_COUNT
};

struct sample {
    uint8_t *plain;
    uint8_t *packed;
    size_t packed_size;
};

static void sample_free(struct sample *sample)
{
    free(sample->plain);
    free(sample->packed);
}

static void fill(uint8_t *plain, enum texture texture, uint64_t *seed)
{
    for (size_t i = 0; i < SIZE; i++) {
        bool is_copy = texture == ECHOING && i > 1000 && i % 50 >= 10;
        bool is_blank = texture == LOPSIDED && i > SIZE / 8 && i < SIZE - SIZE / 8;
        plain[i] = is_copy ? plain[i - 1000] : is_blank ? 0 : (uint8_t)random_below(seed, 40);
    }
}

static void pack(struct sample *sample, int level)
{
    z_stream stream = {.next_in = sample->plain, .avail_in = SIZE, .avail_out = ROOM};
    stream.next_out = sample->packed = malloc(ROOM);
    assert_int_equal(deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, SMALL_BLOCKS, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    sample->packed_size = stream.total_out;
    deflateEnd(&stream);
}

static struct sample make_sample(enum texture texture, uint64_t seed)
{
    struct sample sample = {.plain = malloc(SIZE)};
    fill(sample.plain, texture, &seed);
    pack(&sample, 1 + (int)random_below(&seed, 6));
    return sample;
}

static struct inflation_plan plan_for(const struct sample *sample, size_t pieces, unsigned threads)
{
    return (struct inflation_plan){
        {sample->packed, sample->packed_size}, SIZE, pieces, CHUNK_SIZE, .threads = threads};
}

/*
 * At once and on demand, which must agree. Fails the test if success comes with wrong bytes.
 * Buffers fit exactly, so that ASan can judge.
 */
static bool inflates(const struct sample *sample, size_t size, size_t pieces, unsigned threads)
{
    AUTO_FREE uint8_t *stream = malloc(sample->packed_size);
    AUTO_FREE uint8_t *out = malloc(size + 1);
    struct inflation_plan plan = plan_for(sample, pieces, threads);
    plan.stream.data = memcpy(stream, sample->packed, sample->packed_size);
    plan.size = size;
    struct inflation *later = inflation_open(plan);
    assert_int_equal(inflate_in_pieces(plan, out), later != NULL);
    if (!later)
        return false;
    inflation_need(later, 0, UINT64_MAX);
    assert_int_equal(size, SIZE);
    assert_true(memcmp(out, sample->plain, SIZE) == 0);
    assert_true(bytes_equal(inflation_bytes(later), (struct bytes){sample->plain, SIZE}));
    inflation_close(later);
    return true;
}

TEST(any_cut_on_any_threads_gives_the_bytes_that_were_packed)
{
    static const size_t piece_counts[] = {1, 2, 3, 7, 40};
    uint64_t seed = 1;
    for (enum texture texture = 0; texture < TEXTURE_COUNT; texture++) {
        CLEANUP(sample_free) struct sample sample = make_sample(texture, random_next(&seed));
        for (size_t i = 0; i < COUNT_OF(piece_counts); i++)
            assert_true(
                inflates(&sample, SIZE, piece_counts[i], 1 + (unsigned)random_below(&seed, 12)));
    }
}

static void count_run(void *runs)
{
    ++*(unsigned *)runs;
}

TEST(a_side_job_of_any_size_is_run_once_and_costs_no_byte)
{
    CLEANUP(sample_free) struct sample sample = make_sample(FADING, 3);
    AUTO_FREE uint8_t *out = malloc(SIZE + 1);
    const size_t sizes[] = {0, sample.packed_size / 5, SIZE_MAX};
    for (unsigned step = 0; step < 9; step++) {
        unsigned runs = 0;
        struct inflation_plan plan = plan_for(&sample, 1 + step / 3, 2);
        plan.side_job = (struct side_job){count_run, &runs};
        plan.side_job_size = sizes[step % 3];
        assert_true(inflate_in_pieces(plan, memset(out, 0, SIZE)));
        assert_true(memcmp(out, sample.plain, SIZE) == 0);
        assert_int_equal(runs, 1);
    }
}

struct asking {
    const struct sample *sample;
    struct inflation *inflation;
    atomic_uint wrong_count;
};

static void ask_for_a_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct asking *asking = context;
    uint64_t seed = index + 1;
    size_t offset = random_below(&seed, SIZE), size = random_below(&seed, CHUNK_SIZE);
    const char *plain = (const char *)asking->sample->plain + offset;
    if (index % 2) {
        inflation_need(asking->inflation, offset, size);
    } else {
        inflation_need_string(asking->inflation, offset);
        size = strnlen(plain, SIZE - offset);
    }
    const uint8_t *found = inflation_bytes(asking->inflation).data + offset;
    asking->wrong_count += memcmp(found, plain, min_u64(size, SIZE - offset)) != 0;
}

TEST(parts_come_on_demand_to_any_thread)
{
    uint64_t seed = 5;
    CLEANUP(sample_free) struct sample sample = {.plain = malloc(SIZE)};
    for (size_t i = 0; i < SIZE; i++) /* strings that are longer than a chunk */
        sample.plain[i] = i % 70001 ? (uint8_t)(1 + random_below(&seed, 40)) : 0;
    pack(&sample, 1);
    for (size_t count = 0; count < 12; count += 2) {
        struct asking asking = {&sample, inflation_open(plan_for(&sample, 3, 2)), 0};
        assert_non_null(asking.inflation);
        parallel_for(3, count, ask_for_a_part, &asking);
        assert_int_equal(asking.wrong_count, 0);
        struct bytes all = inflation_bytes(asking.inflation);
        assert_true(count > 2 || !bytes_equal(all, (struct bytes){sample.plain, SIZE}));
        inflation_close(asking.inflation);
    }
}

TEST(a_stream_that_changes_later_gives_zeros_and_never_other_bytes)
{
    CLEANUP(sample_free) struct sample sample = make_sample(FADING, 6);
    struct inflation *inflation = inflation_open(plan_for(&sample, 2, 1));
    sample.packed[sample.packed_size / 3] ^= 4;
    inflation_need(inflation, 0, SIZE);
    size_t lost = 0;
    for (size_t i = 0; i < SIZE; i++) {
        uint8_t found = inflation_bytes(inflation).data[i];
        assert_true(!found || found == sample.plain[i]);
        lost += found != sample.plain[i];
    }
    assert_in_range(lost, 1, 2 * CHUNK_SIZE);
    inflation_close(inflation);
}

TEST(damage_anywhere_is_refused)
{
    uint64_t seed = 2;
    CLEANUP(sample_free) struct sample sample = make_sample(FADING, seed);
    assert_false(inflates(&sample, SIZE - 1, 3, 2));
    assert_false(inflates(&sample, SIZE + 1, 3, 2));
    assert_false(inflates(&sample, SIZE / 2, 3, 2));

    for (int round = 0; round < 40; round++) {
        const size_t edges[] = {0, 1, 2, sample.packed_size - 4, sample.packed_size - 1};
        size_t at =
            round < (int)COUNT_OF(edges) ? edges[round] : random_below(&seed, sample.packed_size);
        uint8_t bit = (uint8_t)(1 << random_below(&seed, 8));
        sample.packed[at] ^= bit;
        assert_false(inflates(&sample, SIZE, 2 + random_below(&seed, 4), 2));
        sample.packed[at] ^= bit;
    }
    for (sample.packed_size--; sample.packed_size; sample.packed_size /= 3)
        assert_false(inflates(&sample, SIZE, 3, 2));
}

TEST(a_stream_stored_within_the_stream_is_not_taken_for_it)
{
    CLEANUP(sample_free) struct sample inner = make_sample(FADING, 3);
    CLEANUP(sample_free) struct sample outer = {.plain = calloc(1, SIZE)};
    memcpy(outer.plain, inner.packed, inner.packed_size);
    pack(&outer, Z_NO_COMPRESSION);

    struct bytes middle = {outer.packed + SIZE / 4, SIZE / 4};
    assert_in_range(deflate_find_block(middle), 0, middle.size - 1);
    for (size_t pieces = 2; pieces < 9; pieces++)
        assert_false(inflates(&outer, SIZE, pieces, 2));
}

TEST(noise_holds_no_block)
{
    uint64_t seed = 4;
    AUTO_FREE uint8_t *noise = malloc(SIZE);
    for (size_t i = 0; i < SIZE; i++)
        noise[i] = (uint8_t)random_next(&seed);
    assert_int_equal(deflate_find_block((struct bytes){noise, SIZE}), SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cut_on_any_threads_gives_the_bytes_that_were_packed),
        cmocka_unit_test(a_side_job_of_any_size_is_run_once_and_costs_no_byte),
        cmocka_unit_test(parts_come_on_demand_to_any_thread),
        cmocka_unit_test(a_stream_that_changes_later_gives_zeros_and_never_other_bytes),
        cmocka_unit_test(damage_anywhere_is_refused),
        cmocka_unit_test(a_stream_stored_within_the_stream_is_not_taken_for_it),
        cmocka_unit_test(noise_holds_no_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
