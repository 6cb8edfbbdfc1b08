/* Putting into words what a decoder could not read. */
#ifndef DECODER_TROUBLE_H
#define DECODER_TROUBLE_H

#include "symd/decoder/decoder.h"

enum trouble_kind {
    TROUBLE_MEMORY,
    TROUBLE_DWARF,
    TROUBLE_SYMBOLS,
    TROUBLE_MISSING_SPLIT_FILE,
    TROUBLE_KIND_COUNT,
};

/* Whether the decoder has met this kind so far; if so, describes the first case in one line. */
bool decoder_trouble(struct decoder *decoder, enum trouble_kind kind,
                     struct symd_error *description);

#endif
