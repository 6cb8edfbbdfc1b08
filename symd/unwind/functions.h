/* Where the functions of an unwind section start and end, which libdw keeps to itself. */
#ifndef UNWIND_FUNCTIONS_H
#define UNWIND_FUNCTIONS_H

#include "symd/unwind/table.h"

/* Lists them in order, up to any damage. False if out of memory. */
bool list_functions(range_list *functions, const struct elf_file *file,
                    const struct elf_section *section, bool is_eh_frame);

#endif
