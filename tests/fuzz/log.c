/*
 * An input is one byte of options, and a log. It is read against the cache's builds, as a server
 * would. Cutting it into pieces must not change the answer.
 */
#include "tests/fuzz/fuzz.h"

#include "symd/backtrace/rewriter.h"

static struct builds builds;

static void rewrite(const struct backtrace_options *options, struct bytes log, size_t piece_size,
                    struct text *out)
{
    AUTO_REWRITER struct rewriter *rewriter = rewriter_new(options, out);
    for (struct cursor rest = cursor_at(log, 0, false); cursor_left(&rest);) {
        struct bytes piece = cursor_bytes(&rest, min_u64(piece_size, cursor_left(&rest)));
        REQUIRE(rewriter_feed(rewriter, piece, NULL));
    }
    REQUIRE(rewriter_finish(rewriter, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!builds.symbolizer)
        builds.symbolizer = fuzz_symbolizer(false);
    if (!size)
        return 0;
    struct backtrace_options options = {.builds = &builds,
                                        .writes_json = data[0] % 4 == 3,
                                        .has_base = data[0] >= 224,
                                        .base = 0x555555554000};
    struct bytes log = {data + 1, size - 1};
    AUTO_TEXT struct text first = {0};
    AUTO_TEXT struct text whole = {0};
    AUTO_TEXT struct text in_pieces = {0};
    rewrite(&options, log, size, &first); /* so that both others find the same builds mentioned */
    rewrite(&options, log, size, &whole);
    rewrite(&options, log, 1 + data[0], &in_pieces);
    REQUIRE(whole.length == in_pieces.length &&
            (!whole.length || memcmp(whole.data, in_pieces.data, whole.length) == 0));
    return 0;
}
