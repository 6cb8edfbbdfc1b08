/*
 * Turning addresses into inline chains and source lines.
 *
 * A symbolizer holds settings, a module is one program or library, and results hold the answers
 * to one batch. Symbolizers and modules may be used by many threads at once; a results object by
 * one at a time. Close modules before their symbolizer.
 *
 * Option structs start with their own size, so that they can grow; NULL means the defaults.
 * Structs that the library hands out can grow too, so they are reached through functions only.
 */
#ifndef SYMD_SYMD_H
#define SYMD_SYMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <symd/demangle.h>
#include <symd/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct symd_symbolizer;
struct symd_module;
struct symd_results;

enum symd_notice {
    SYMD_NOTICE_SEARCH = 0,  /* one step of the search for debug files */
    SYMD_NOTICE_WARNING = 1, /* something is missing or was bypassed */
    SYMD_NOTICE_DAMAGE = 2,  /* an input is damaged, so that some answers lack detail */
};

struct symd_options {
    size_t size;
    /* NULL: $SYMD_CACHE, else $XDG_CACHE_HOME/symd, else ~/.cache/symd. */
    const char *cache_dir;
    /* More folders to search for debug files; a list that ends with NULL. */
    const char *const *debug_dirs;
    /* A copy of another machine's file system, to search as well. */
    const char *sysroot;
    /* Receives one-line messages, from any thread that is in a call. */
    void (*notify)(void *context, enum symd_notice kind, const char *message);
    void *notify_context;
    /* 0: one per processor. */
    unsigned threads;
    /* Download what is missing from the servers in $DEBUGINFOD_URLS, into the cache. */
    bool fetch;
    /* Decode the debug files even where the cache has an index. */
    bool ignore_index;
};

/* Copies the options. Touches no file. */
struct symd_symbolizer *symd_symbolizer_new(const struct symd_options *options,
                                            struct symd_error *error);
void symd_symbolizer_free(struct symd_symbolizer *symbolizer);

/* Opens an ELF file, and finds the best debug information for it. Writes nothing. */
struct symd_module *symd_module_open(struct symd_symbolizer *symbolizer, const char *path,
                                     struct symd_error *error);

/*
 * The same for a build-id in hexadecimal; SYMD_ERROR_NOT_FOUND if no known place has it. The first
 * 20 bytes of a longer one, which is all that perf records, find it in the cache.
 */
struct symd_module *symd_module_open_build_id(struct symd_symbolizer *symbolizer,
                                              const char *build_id, struct symd_error *error);
void symd_module_close(struct symd_module *module);

struct symd_module_info {
    const char *name;      /* the path or build-id that it was opened by */
    const char *build_id;  /* lower-case hexadecimal; NULL if it has none */
    unsigned address_size; /* 4 or 8 */
    uint64_t image_base;   /* the address of the file's first byte; 0 if it can load anywhere */
};

const struct symd_module_info *symd_module_info(const struct symd_module *module);

/*
 * False once a file that the module reads has been replaced or written to, or the cache has gained
 * or lost something for its build, or it has run out of memory. Open it again then. Files are
 * mapped, so reading one that has been cut short raises SIGBUS; the library installs no handler.
 */
bool symd_module_is_current(const struct symd_module *module);

/* About how many bytes the module maps and holds. It grows as more is looked up. */
uint64_t symd_module_memory(struct symd_module *module);

/*
 * The address and size of the symbol with this name, mangled or not. Where several have the name,
 * a `*size` other than 0 picks among them; otherwise the call fails with SYMD_ERROR_AMBIGUOUS.
 */
bool symd_module_find_symbol(struct symd_module *module, const char *name, uint64_t *address,
                             uint64_t *size, struct symd_error *error);

/* Where a section lies. In a relocatable object this is the only way to name an address. */
bool symd_module_find_section(struct symd_module *module, const char *name, uint64_t *address,
                              uint64_t *size, struct symd_error *error);

enum symd_lookup_flags {
    SYMD_LOOKUP_FILE_OFFSETS = 1 << 0,     /* the inputs are offsets in the executable file */
    SYMD_LOOKUP_RETURN_ADDRESSES = 1 << 1, /* answer for the call before each input */
    SYMD_LOOKUP_SYMBOLS = 1 << 2,          /* fill in each result's symbol and aliases */
    /* As GNU and LLVM do: add nothing to a name, and take a file name from the symbol table. */
    SYMD_LOOKUP_CLASSIC = 1 << 3,
    SYMD_LOOKUP_LLVM_NAMES = 1 << 4, /* spell full C++ names as LLVM does, not as GNU does */
};

struct symd_lookup_options {
    size_t size;
    unsigned flags; /* enum symd_lookup_flags */
    enum symd_names names;
};

/* Why a result has no frames, or frames that lack something. */
enum symd_reason {
    SYMD_REASON_NONE = 0,
    SYMD_REASON_OUTSIDE = 1,       /* in no section of the module */
    SYMD_REASON_NOT_CODE = 2,      /* in data that no symbol covers */
    SYMD_REASON_NO_FUNCTION = 3,   /* in code, but in no function: padding, usually */
    SYMD_REASON_STRIPPED = 4,      /* in code, but the symbols were stripped */
    SYMD_REASON_NO_DEBUG_INFO = 5, /* only the symbol table knows this code */
    SYMD_REASON_DAMAGED = 6,       /* the DWARF for this code is damaged */
    SYMD_REASON_FILE_MISSING = 7,  /* part of the DWARF is in a file that was not found */
    SYMD_REASON_NOT_LOADED = 8,    /* a file offset in no load segment */
    SYMD_REASON_NO_EXECUTABLE = 9, /* a file offset, but only a debug file is at hand */
};

/* A stable word such as "outside", and a phrase for people. */
const char *symd_reason_code(enum symd_reason reason);
const char *symd_reason_text(enum symd_reason reason);

/* Unknown strings are NULL and unknown numbers 0. Strings live as long as the module. */
struct symd_frame {
    const char *function;     /* in the style asked for */
    const char *linkage_name; /* as the linker knows it */
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t declaration_line; /* of the function */
    bool inlined;              /* into the next frame; false for the last */

    /*
     * So that a writer need not look at a string again: its length, if it is all printable ASCII
     * without a quotation mark or backslash. Otherwise 0.
     */
    uint16_t plain_file_length;
    uint32_t plain_function_length;
};

struct symd_result {
    uint64_t address; /* that was looked up, after the flags' adjustments */
    enum symd_reason reason;
    uint32_t frame_count;

    /* With SYMD_LOOKUP_SYMBOLS: the symbol that covers the address, or NULL. */
    const char *symbol; /* as the linker knows it */
    uint64_t symbol_address;
    uint64_t symbol_size; /* 0 for a label */
    uint32_t alias_count; /* other names of the same code, as when a linker folds functions */
};

struct symd_results *symd_results_new(void);
void symd_results_free(struct symd_results *results);

/*
 * Answers `count` addresses, replacing what `results` held. Addresses are those of the file, as
 * nm shows them. An address with no answer is no failure: its result has a reason. A large batch is
 * spread over the symbolizer's threads, and is much quicker than many small ones.
 */
bool symd_lookup(struct symd_module *module, const uint64_t *addresses, size_t count,
                 const struct symd_lookup_options *options, struct symd_results *results,
                 struct symd_error *error);

/* Valid until `results` is reused or freed. NULL past the end. Frame 0 is the innermost. */
const struct symd_result *symd_results_get(const struct symd_results *results, size_t index);
const struct symd_frame *symd_result_frame(const struct symd_result *result, size_t depth);
const char *symd_result_alias(const struct symd_result *result, size_t index);

#ifdef __cplusplus
}
#endif

#endif
