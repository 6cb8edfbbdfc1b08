#include "symd/cli/deferred/deferred.h"

#include <elfutils/libdw.h>

FORWARD(LIBRARY_DW, Dwarf *, dwarf_begin, int, Dwarf_Cmd)
FORWARD(LIBRARY_DW, Dwarf *, dwarf_begin_elf, Elf *, Dwarf_Cmd, Elf_Scn *)
FORWARD(LIBRARY_DW, Elf *, dwarf_getelf, Dwarf *)
FORWARD(LIBRARY_DW, int, dwarf_end, Dwarf *)
FORWARD(LIBRARY_DW, const char *, dwarf_errmsg, int)

FORWARD(LIBRARY_DW, Dwarf_CFI *, dwarf_getcfi, Dwarf *)
FORWARD(LIBRARY_DW, Dwarf_CFI *, dwarf_getcfi_elf, Elf *)
FORWARD(LIBRARY_DW, int, dwarf_cfi_end, Dwarf_CFI *)
FORWARD(LIBRARY_DW, int, dwarf_next_cfi, const unsigned char[], Elf_Data *, bool, Dwarf_Off,
        Dwarf_Off *, Dwarf_CFI_Entry *)
FORWARD(LIBRARY_DW, int, dwarf_cfi_addrframe, Dwarf_CFI *, Dwarf_Addr, Dwarf_Frame **)
FORWARD(LIBRARY_DW, int, dwarf_frame_info, Dwarf_Frame *, Dwarf_Addr *, Dwarf_Addr *, bool *)
FORWARD(LIBRARY_DW, int, dwarf_frame_cfa, Dwarf_Frame *, Dwarf_Op **, size_t *)
FORWARD(LIBRARY_DW, int, dwarf_frame_register, Dwarf_Frame *, int, Dwarf_Op[3], Dwarf_Op **,
        size_t *)

FORWARD(LIBRARY_DW, int, dwarf_get_units, Dwarf *, Dwarf_CU *, Dwarf_CU **, Dwarf_Half *, uint8_t *,
        Dwarf_Die *, Dwarf_Die *)
FORWARD(LIBRARY_DW, int, dwarf_child, Dwarf_Die *, Dwarf_Die *)
FORWARD(LIBRARY_DW, int, dwarf_siblingof, Dwarf_Die *, Dwarf_Die *)
FORWARD(LIBRARY_DW, int, dwarf_tag, Dwarf_Die *)
FORWARD(LIBRARY_DW, int, dwarf_haspc, Dwarf_Die *, Dwarf_Addr)
FORWARD(LIBRARY_DW, ptrdiff_t, dwarf_ranges, Dwarf_Die *, ptrdiff_t, Dwarf_Addr *, Dwarf_Addr *,
        Dwarf_Addr *)
FORWARD(LIBRARY_DW, int, dwarf_hasattr, Dwarf_Die *, unsigned)
FORWARD(LIBRARY_DW, Dwarf_Attribute *, dwarf_attr, Dwarf_Die *, unsigned, Dwarf_Attribute *)
FORWARD(LIBRARY_DW, Dwarf_Attribute *, dwarf_attr_integrate, Dwarf_Die *, unsigned,
        Dwarf_Attribute *)
FORWARD(LIBRARY_DW, const char *, dwarf_formstring, Dwarf_Attribute *)
FORWARD(LIBRARY_DW, int, dwarf_formudata, Dwarf_Attribute *, Dwarf_Word *)

FORWARD(LIBRARY_DW, int, dwarf_getsrcfiles, Dwarf_Die *, Dwarf_Files **, size_t *)
FORWARD(LIBRARY_DW, const char *, dwarf_filesrc, Dwarf_Files *, size_t, Dwarf_Word *, Dwarf_Word *)
FORWARD(LIBRARY_DW, int, dwarf_getsrclines, Dwarf_Die *, Dwarf_Lines **, size_t *)
FORWARD(LIBRARY_DW, Dwarf_Line *, dwarf_onesrcline, Dwarf_Lines *, size_t)
FORWARD(LIBRARY_DW, int, dwarf_lineaddr, Dwarf_Line *, Dwarf_Addr *)
FORWARD(LIBRARY_DW, const char *, dwarf_linesrc, Dwarf_Line *, Dwarf_Word *, Dwarf_Word *)
FORWARD(LIBRARY_DW, int, dwarf_lineno, Dwarf_Line *, int *)
FORWARD(LIBRARY_DW, int, dwarf_linecol, Dwarf_Line *, int *)
FORWARD(LIBRARY_DW, int, dwarf_linediscriminator, Dwarf_Line *, unsigned *)
FORWARD(LIBRARY_DW, int, dwarf_lineendsequence, Dwarf_Line *, bool *)
