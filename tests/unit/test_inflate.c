/* Inflating in pieces, against streams that zlib wrote. */
#include "unit.h"

#include "symd/elf/deflate_blocks.h"
#include "symd/elf/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    SIZE = 1 << 20,
    ROOM = 2 * SIZE,
    SMALL_BLOCKS = 2, /* a memory level, so that a small stream has many places to cut */
};

enum texture {
    FADING,   /* like .debug_info: copies are of fresh bytes, so a draft soon turns right */
    ECHOING,  /* like .debug_str: copies are of copies, so it never does */
    LOPSIDED, /* some pieces are far larger than the stream's average ratio lets one expect */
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

/* Fails the test if success comes with wrong bytes. Buffers fit exactly, so that ASan can judge. */
static bool inflates(const struct sample *sample, size_t size, size_t pieces, unsigned threads)
{
    AUTO_FREE uint8_t *stream = malloc(sample->packed_size);
    AUTO_FREE uint8_t *out = malloc(size);
    memcpy(stream, sample->packed, sample->packed_size);
    struct inflation inflation = {{stream, sample->packed_size}, out, size};
    if (!inflate_in_pieces(inflation, pieces, threads))
        return false;
    assert_int_equal(size, SIZE);
    assert_true(memcmp(out, sample->plain, SIZE) == 0);
    return true;
}

TEST(any_cut_on_any_threads_gives_the_bytes_that_were_packed)
{
    static const size_t piece_counts[] = {2, 3, 7, 40};
    uint64_t seed = 1;
    for (enum texture texture = 0; texture < TEXTURE_COUNT; texture++) {
        CLEANUP(sample_free) struct sample sample = make_sample(texture, random_next(&seed));
        for (size_t i = 0; i < COUNT_OF(piece_counts); i++)
            assert_true(
                inflates(&sample, SIZE, piece_counts[i], 1 + (unsigned)random_below(&seed, 12)));
    }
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
        cmocka_unit_test(damage_anywhere_is_refused),
        cmocka_unit_test(a_stream_stored_within_the_stream_is_not_taken_for_it),
        cmocka_unit_test(noise_holds_no_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
