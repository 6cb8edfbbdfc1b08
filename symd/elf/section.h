/* The contents of sections as a reader wants them: inflated and relocated, on first use. */
#ifndef ELF_SECTION_H
#define ELF_SECTION_H

#include "symd/base/parallel.h"
#include "symd/elf/file.h"

/* A size that a few damaged bytes can claim must not be taken on trust. */
#define ELF_LARGEST_INFLATED_SECTION ((uint64_t)16 << 30)

/* Returned by identity, so that callers can tell a full machine from a bad file. */
extern const char elf_out_of_memory[];

/*
 * Gives the contents, which the file owns; none for a NULL section. Returns NULL, or what is wrong
 * as a phrase that follows the section's name. Threads may load different sections at once.
 */
const char *elf_section_load(struct elf_file *file, struct elf_section *section,
                             struct bytes *contents);

/* Whether it is a zlib stream that inflates to so much that the next call is worth making. */
bool elf_section_is_large_stream(const struct elf_file *file, const struct elf_section *section);

/* Whether so many threads would share the work on it. */
bool elf_section_is_shared_out(const struct elf_file *file, const struct elf_section *section,
                               unsigned threads);

struct section_wishes {
    unsigned threads;         /* that may share the work */
    bool is_sparing;          /* test all of it, but keep only what its `inflation` is asked for */
    struct side_job side_job; /* as in inflate.h; it need not be run */
    size_t side_job_size;
};

/* Like elf_section_load(). Only a large stream heeds the wishes, and it need not. */
const char *elf_section_load_as(struct elf_file *file, struct elf_section *section,
                                struct section_wishes wishes, struct bytes *contents);

bool elf_section_is_compressed(const struct elf_section *section);

#endif
