#include "symd/elf/deflate_piece.h"

#include <libdeflate.h>

enum {
    STEP_SIZE = 256 << 10, /* it is summed while it is in the processor's cache */
    EMPTY_CHECKSUM = 1,
};

/* It ends a piece other than the last, and fits only where a block does end (RFC 1951, 3.2.3). */
static const uint8_t empty_last_block[] = {3, 0};

bool piece_inflater_load(struct piece_inflater *inflater)
{
    static const char *const names[] = {ISAL_FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load(LIBRARY_ISAL, names, &inflater->call, NULL);
}

static bool is_finished(const struct inflate_state *state)
{
    return state->block_state == ISAL_BLOCK_FINISH;
}

static void feed(struct inflate_state *state, struct bytes input)
{
    state->next_in = (uint8_t *)input.data;
    state->avail_in = (uint32_t)input.size;
}

/* Fills the room, unless the piece ends first. Gives how much it wrote; SIZE_MAX on damage. */
static size_t inflate_step(const struct piece_inflater *inflater, const struct piece *piece,
                           struct inflate_state *state, uint8_t *out, size_t room)
{
    state->next_out = out;
    state->avail_out = (uint32_t)room;
    bool is_sound = inflater->call.isal_inflate(state) == ISAL_DECOMP_OK;
    if (is_sound && !piece->is_last && !is_finished(state) &&
        state->next_in == piece->blocks.data + piece->blocks.size) {
        feed(state, (struct bytes){empty_last_block, sizeof empty_last_block});
        is_sound = inflater->call.isal_inflate(state) == ISAL_DECOMP_OK;
    }
    size_t written = room - state->avail_out;
    state->next_out = NULL; /* so that states can be compared */
    state->avail_out = 0;
    return is_sound && (written == room || is_finished(state)) ? written : SIZE_MAX;
}

/* One pass over a piece. */
struct pass {
    struct inflate_state state;
    size_t written;
    uint8_t last_bytes[DEFLATE_WINDOW_SIZE];
    uint8_t scratch[STEP_SIZE];
};

static void note_last_bytes(struct pass *pass, const uint8_t *bytes, size_t size)
{
    size_t added = min_u64(size, DEFLATE_WINDOW_SIZE), kept = DEFLATE_WINDOW_SIZE - added;
    memmove(pass->last_bytes, pass->last_bytes + added, kept);
    memcpy(pass->last_bytes + kept, bytes + size - added, added);
}

static bool pass_chunk(const struct piece_inflater *inflater, const struct piece *piece,
                       struct pass *pass, struct chunk *chunk)
{
    memcpy(&chunk->start, &pass->state, sizeof pass->state);
    chunk->size = 0;
    chunk->checksum = EMPTY_CHECKSUM;
    while (chunk->size < inflater->chunk_size && !is_finished(&pass->state)) {
        size_t room = min_u64(min_u64(STEP_SIZE, inflater->chunk_size - chunk->size),
                              inflater->stream_size + 1 - pass->written);
        uint8_t *out = piece->out ? piece->out + pass->written : pass->scratch;
        size_t written = room ? inflate_step(inflater, piece, &pass->state, out, room) : SIZE_MAX;
        if (written == SIZE_MAX)
            return false;
        chunk->checksum = libdeflate_adler32(chunk->checksum, out, written);
        note_last_bytes(pass, out, written);
        chunk->size += written;
        pass->written += written;
    }
    return true;
}

static bool add_chunk(struct piece_inflater *inflater, struct piece *piece, struct pass *pass)
{
    struct chunk *chunk = vector_reserve(&piece->chunks, 1) ? calloc(1, sizeof *chunk) : NULL;
    if (!chunk)
        return false;
    piece->chunks.items[piece->chunks.count++] = chunk;
    return pass_chunk(inflater, piece, pass, chunk) &&
           atomic_fetch_add(&inflater->new_bytes, chunk->size) + chunk->size <=
               inflater->stream_size;
}

static bool has_read_all(const struct piece *piece, const struct inflate_state *state)
{
    const uint8_t *end = piece->is_last ? piece->blocks.data + piece->blocks.size
                                        : empty_last_block + sizeof empty_last_block;
    return state->next_in == end && state->read_in_length < 8;
}

bool piece_inflate(struct piece_inflater *inflater, struct piece *piece,
                   const uint8_t before[DEFLATE_WINDOW_SIZE])
{
    AUTO_FREE struct pass *pass = allocate_zeroed(1, sizeof *pass);
    if (!pass || piece->blocks.size > UINT32_MAX)
        return false;
    memcpy(pass->last_bytes, before, sizeof pass->last_bytes);
    inflater->call.isal_inflate_init(&pass->state);
    inflater->call.isal_inflate_set_dict(&pass->state, pass->last_bytes, sizeof pass->last_bytes);
    feed(&pass->state, piece->blocks);
    for (size_t i = 0; !is_finished(&pass->state); i++) {
        struct chunk *known = i < piece->chunks.count ? piece->chunks.items[i] : NULL;
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both were copied from zeros */
        if (known && memcmp(&known->start, &pass->state, sizeof pass->state) == 0)
            return true;
        if (known ? !pass_chunk(inflater, piece, pass, known) : !add_chunk(inflater, piece, pass))
            return false;
    }
    memcpy(piece->last_bytes, pass->last_bytes, sizeof piece->last_bytes);
    return has_read_all(piece, &pass->state);
}

bool chunk_inflate(const struct piece_inflater *inflater, const struct piece *piece,
                   const struct chunk *chunk, uint8_t *out)
{
    struct inflate_state state = chunk->start;
    return inflate_step(inflater, piece, &state, out, chunk->size) == chunk->size &&
           libdeflate_adler32(EMPTY_CHECKSUM, out, chunk->size) == chunk->checksum;
}

void piece_free(struct piece *piece)
{
    vector_each(chunk, &piece->chunks)
        free(*chunk);
    vector_free(&piece->chunks);
}
