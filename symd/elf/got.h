/*
 * Where the pointers in an x86-64 file's .got lead. Rust calls most functions through it, and
 * unlike other pointers they never change. A zeroed one is ready, and is filled on first use.
 */
#ifndef ELF_GOT_H
#define ELF_GOT_H

#include "symd/base/sort.h"
#include "symd/elf/file.h"

struct got {
    const struct elf_section *section;
    keyed_list slots; /* those that are relocated, each with its target in this file or 0 */
    bool is_listed;
    bool failed; /* out of memory; no target is known then */
};

/* The target of a slot, or 0 if it is in another file or unknown; or GOT_AS_STORED. */
uint64_t got_target(struct got *got, const struct elf_file *file, uint64_t slot);

/* The slot is not relocated, so its bytes in the file are the target. */
#define GOT_AS_STORED UINT64_MAX

void got_free(struct got *got);

#endif
