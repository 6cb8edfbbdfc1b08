/*
 * Answering from an index file, which is mapped and never parsed.
 *
 * A page's checksum is tested when the page is first touched, and every id is bounds-checked. On
 * any fault the index marks itself damaged and gives empty answers, so a caller asks a whole batch,
 * tests index_is_damaged() once, and if need be asks the decoder instead.
 *
 * Any number of threads may use an index. Its strings live until it is closed.
 */
#ifndef INDEX_READER_H
#define INDEX_READER_H

#include "symd/decoder/symbol_view.h"
#include "symd/index/chains.h"

/* SYMD_ERROR_NOT_FOUND if there is none, SYMD_ERROR_FORMAT for another version, or _DAMAGED. */
struct index *index_open(const char *path, const struct build_id *id, struct symd_error *error);

/*
 * The same for a pack's index: bytes that outlive it, of whatever build they say. This is the place
 * to convert one of an earlier release's version.
 */
struct index *index_borrow(const char *name, struct bytes image, struct build_id *id,
                           struct symd_error *error);
void index_close(struct index *index);

struct symbol_view index_symbols(struct index *index);

/* The line at which a data symbol is declared, in the file that the symbol gives; or 0. */
uint32_t index_symbol_line(struct index *index, uint32_t symbol);

#endif
