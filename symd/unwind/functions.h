/* Where the functions of an unwind section start and end, which libdw keeps to itself. */
#ifndef UNWIND_FUNCTIONS_H
#define UNWIND_FUNCTIONS_H

#include "symd/elf/file.h"

struct address_range {
    uint64_t start;
    uint64_t end;
};

typedef VECTOR(struct address_range) range_list;

/* Fills in the headers of .eh_frame and .eh_frame_hdr, as the loader would find them if need be. */
void find_eh_frame(const struct elf_file *file, struct elf_section *frames,
                   struct elf_section *index);

/* Lists them in order, up to any damage. False if out of memory. */
bool list_functions(range_list *functions, const struct elf_file *file,
                    const struct elf_section *section, bool is_eh_frame);

#endif
