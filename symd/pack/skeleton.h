/*
 * What a pack keeps of a program for its stacks: an ELF file with the unwind tables, and of the
 * code only the calls that were looked at. A heading before it keeps it from passing for the real
 * build.
 */
#ifndef PACK_SKELETON_H
#define PACK_SKELETON_H

#include "symd/base/text.h"
#include "symd/unwind/table.h"

/* Appends the skeleton of a table's file, with the bytes in `wanted`, which this sorts. */
void skeleton_write(struct text *out, const struct unwind_table *table, range_list *wanted);

/* NULL if the bytes are no skeleton. They are copied. */
struct elf_file *skeleton_open(const char *name, struct bytes skeleton);

#endif
