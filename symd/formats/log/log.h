/*
 * The frames in a line of a log, in any of the forms that forms.c lists, and how each form writes
 * an answer. A line here is plain: wrapping.h has taken off its escapes and colours. Whatever comes
 * before a frame is the log's prefix, and is never looked into.
 */
#ifndef FORMATS_LOG_H
#define FORMATS_LOG_H

#include "symd/base/build_id.h"
#include "symd/base/text.h"
#include "symd/base/vector.h"
#include "symd/slide/address.h"

#include <symd/symd.h>

/* Its text is borrowed from the line. */
struct log_frame {
    const struct log_form *form;
    enum frame_role role;
    bool is_complete;  /* it has its place in the source, or can have none */
    bool ends_handler; /* the next frame was stopped by a signal */

    bool has_address;
    uint64_t address;           /* in the process */
    enum addressing addressing; /* of `offset`; ADDRESSING_UNKNOWN if there is none */
    uint64_t offset;
    struct bytes module;
    struct build_id id;
    struct bytes symbol;
    uint64_t symbol_size; /* if not 0, `offset` counts from the symbol */

    const uint8_t *start; /* where the prefix ends */
    uint64_t number;
    struct bytes number_text; /* with its padding; empty if frames are not numbered */
    struct bytes replaced;    /* by the answer */
};

struct log_answer {
    const struct symd_result *result; /* with symbols, and at least one frame */
    uint64_t address;                 /* the frame's, in the file's terms */
    uint64_t number;
};

/* How the frames of one trace are told from those of the next. */
enum log_grouping {
    GROUPED_BY_NUMBER,
    GROUPED_BY_LINE,
    GROUPED_BY_NEARNESS,
};

struct log_form {
    const char *name;
    const struct log_form *family; /* if not NULL, frames of both may stand in one trace */
    enum log_grouping grouping;
    unsigned longest_gap; /* in lines, for GROUPED_BY_NEARNESS */

    bool starts_exact;    /* the first frame is where the thread was stopped */
    bool is_root_first;   /* as in a folded stack */
    bool is_sample;       /* one of many stacks of a profile */
    bool may_have_gaps;   /* it may have been found by frame pointers */
    bool is_tentative;    /* other text can look like it */
    bool has_exact_names; /* its names are those of the symbol table */
    bool is_only_name;    /* no frame, but a symbol to demangle */
    bool numbers_inlined_calls;

    /* Appends what stands in for `replaced`. The line's prefix is repeated after each '\n'. */
    void (*write)(struct text *out, const struct log_frame *frame, const struct log_answer *answer);
    void (*write_number)(struct text *out, const struct log_frame *frame, uint64_t number);
};

/* What a line says besides frames. */
enum log_remark {
    REMARK_NONE,
    REMARK_HEADING,      /* a trace follows */
    REMARK_PLACE,        /* the source line of the Rust frame before */
    REMARK_CONTEXT,      /* something that the reader keeps for later lines */
    REMARK_NO_ADDRESSES, /* a Rust Backtrace that was printed without them */
    REMARK_SHORT_TRACE,  /* the same, of a panic */
    REMARK_NO_TRACE,     /* a Rust panic that printed none */
};

struct log_module {
    uint64_t number; /* in markup */
    char *name;
    struct build_id id;
};

struct log_mapping {
    uint64_t start;
    uint64_t size;
    uint64_t module_number;
    uint64_t address; /* in the file */
    char flags[4];
};

/* A zeroed one is ready. It owns what earlier lines have said of modules. */
struct log_reader {
    bool takes_only_markup;

    /* Of the last line. */
    VECTOR(struct log_frame) frames;
    enum log_remark remark;
    bool failed; /* out of memory */

    VECTOR(struct log_module) modules;
    VECTOR(struct log_mapping) mappings;
    bool awaits_panic_frames;
    bool is_in_list; /* of addresses under a heading */
};

/* False if the line says nothing of traces. `is_quoted`: it is all of a string in a longer line. */
bool log_read_line(struct log_reader *reader, struct bytes line, bool is_quoted);

void log_reader_free(struct log_reader *reader);

#endif
