#include "symd/cli/demangle/name_stream.h"

#include "symd/base/file.h"
#include "symd/base/once.h"
#include "symd/base/parallel.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/search_options.h"

#include <errno.h>
#include <pthread.h>
#include <symd/demangle.h>

enum {
    BLOCK_SIZE = 128 << 10, /* a block and its output stay in a core's own cache */
    LONGEST_COLOR_CODE = 32,
    MOST_THREADS = 8, /* beyond this, reading and writing set the pace */
    BLOCKS_PER_ROUND = 128,
};

struct block {
    struct text input;
    struct text output;
    size_t verbatim; /* leading bytes that belong to a word too long to be a name */
};

/*
 * Each thread in turn reads a block, and filters it while the others read theirs. A block is
 * written as soon as all earlier ones are out, so nothing that is complete ever waits for more
 * input.
 */
struct stream {
    const struct name_filter *filter;
    int descriptor;
    struct block blocks[2 * MOST_THREADS];

    pthread_mutex_t reading; /* guards the rest */
    pthread_cond_t turn_passed;
    size_t turn;            /* the block of this round that is to be read next */
    struct text unfinished; /* the end of the last block, which may be half a name */
    bool in_overlong_word;
    const char *wide_encoding;
    bool has_begun;
    bool has_ended;
    int read_error;
};

/* How much of `input` holds only whole words. There is no place to cut before `searched`. */
static size_t complete_length(const struct text *input, size_t searched)
{
    size_t cut = input->length;
    while (cut > searched && !name_filter_may_cut_after(input->data[cut - 1]))
        cut--;
    if (cut == searched)
        return 0;
    /* Keep a colour code (ESC [ 1 ; 33 m) with the word that it runs into. */
    size_t code = cut - 1;
    while (code && cut - code < LONGEST_COLOR_CODE &&
           (input->data[code] == '[' || (input->data[code] >= '0' && input->data[code] <= ';')))
        code--;
    return input->data[code] == '\033' ? code : cut;
}

static void read_more(struct stream *stream, struct text *input)
{
    char *room = text_reserve(input, BLOCK_SIZE);
    if (!room)
        console_out_of_memory();
    ptrdiff_t count = file_read_some(stream->descriptor, room, BLOCK_SIZE);
    if (count < 0)
        stream->read_error = errno;
    if (count <= 0)
        stream->has_ended = true;
    else
        input->length += (size_t)count;
}

/* By a byte-order mark, or by the zeros among the first letters. NULL for any other text. */
static const char *wide_encoding_of(const struct text *input)
{
    static const struct {
        const char *start; /* '?' is any byte but 0 */
        size_t length;
        const char *name;
    } kinds[] = {
        {"\xff\xfe\0\0", 4, "UTF-32"},     {"\0\0\xfe\xff", 4, "UTF-32"},
        {"\xff\xfe", 2, "UTF-16"},         {"\xfe\xff", 2, "UTF-16"},
        {"?\0?\0?\0?\0", 8, "UTF-16LE"},   {"\0?\0?\0?\0?", 8, "UTF-16BE"},
        {"?\0\0\0?\0\0\0", 8, "UTF-32LE"}, {"\0\0\0?\0\0\0?", 8, "UTF-32BE"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        bool matches = input->length >= kinds[i].length;
        for (size_t at = 0; matches && at < kinds[i].length; at++)
            matches = kinds[i].start[at] == '?' ? input->data[at] != 0
                                                : input->data[at] == kinds[i].start[at];
        if (matches)
            return kinds[i].name;
    }
    return NULL;
}

static void read_block(struct stream *stream, struct block *block)
{
    struct text *input = &block->input;
    input->length = 0;
    text_append(input, stream->unfinished.data, stream->unfinished.length);
    size_t complete = 0;
    bool is_overlong = false;
    while (!complete && !stream->has_ended && !is_overlong) {
        size_t searched = input->length;
        read_more(stream, input);
        complete = complete_length(input, searched);
        is_overlong = !complete && input->length > SYMD_DEMANGLE_MAX_LENGTH + LONGEST_COLOR_CODE;
    }
    if (!complete)
        complete = input->length;

    block->verbatim = is_overlong ? complete : 0;
    while (stream->in_overlong_word && block->verbatim < complete &&
           !name_filter_may_cut_after(input->data[block->verbatim]))
        block->verbatim++;
    stream->in_overlong_word = is_overlong;
    if (!stream->has_begun)
        stream->wide_encoding = wide_encoding_of(input);
    stream->has_begun = true;

    stream->unfinished.length = 0;
    text_append(&stream->unfinished, input->data + complete, input->length - complete);
    input->length = complete;
    if (input->failed || stream->unfinished.failed)
        console_out_of_memory();
}

/* False once the input has ended. */
static bool read_in_turn(struct stream *stream, size_t index, struct block *block)
{
    HOLD_LOCK(&stream->reading);
    while (stream->turn != index && !stream->has_ended)
        pthread_cond_wait(&stream->turn_passed, &stream->reading);
    bool has_block = !stream->has_ended;
    if (has_block)
        read_block(stream, block);
    stream->turn++;
    pthread_cond_broadcast(&stream->turn_passed);
    return has_block;
}

static void filter_block(void *context, size_t index, unsigned slot)
{
    struct stream *stream = context;
    struct block *block = &stream->blocks[slot];
    if (!read_in_turn(stream, index, block))
        return;
    text_append(&block->output, block->input.data, block->verbatim);
    name_filter_text(stream->filter, block->input.data + block->verbatim,
                     block->input.length - block->verbatim, &block->output);
}

static void write_block(void *context, size_t index, unsigned slot)
{
    (void)index;
    struct stream *stream = context;
    console_write(&stream->blocks[slot].output);
}

/* Short input, and a dialogue line by line, are not worth a thread. */
static void filter_to_end(struct stream *stream, unsigned threads)
{
    bool is_large = file_stamp_of_descriptor(stream->descriptor).size > BLOCK_SIZE;
    while (!stream->has_ended) {
        stream->turn = 0;
        parallel_in_order(threads, is_large ? BLOCKS_PER_ROUND : 1, filter_block, write_block,
                          stream);
        is_large |= stream->blocks[0].input.length >= BLOCK_SIZE / 8;
    }
    text_free(&stream->unfinished);
    for (size_t i = 0; i < COUNT_OF(stream->blocks); i++) {
        text_free(&stream->blocks[i].input);
        text_free(&stream->blocks[i].output);
    }
}

int name_stream_filter(const struct name_filter *filter, int descriptor, const char *name)
{
    struct stream stream = {
        .filter = filter,
        .descriptor = descriptor,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
    };
    unsigned threads = 0;
    if (!threads_from_environment(&threads))
        return EXIT_USAGE;
    filter_to_end(&stream, (unsigned)min_u64(parallel_thread_count(threads), MOST_THREADS));

    if (stream.read_error)
        console_message("%s: cannot read: %s", name, strerror(stream.read_error));
    else if (stream.wide_encoding)
        console_message("%s is %s and was left as it is; convert it first: iconv -f %s -t UTF-8",
                        name, stream.wide_encoding, stream.wide_encoding);
    return stream.read_error || stream.wide_encoding ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
