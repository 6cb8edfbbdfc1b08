/* The small ELF file of symbols that .gnu_debugdata holds (MiniDebugInfo). */
#ifndef SYMD_ELF_MINI_DEBUG_INFO_H
#define SYMD_ELF_MINI_DEBUG_INFO_H

#include "symd/elf/file.h"

struct elf_file *elf_open_mini_debug_info(struct elf_file *file, struct symd_error *error);

#endif
