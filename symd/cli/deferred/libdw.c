#include "symd/cli/deferred/deferred.h"

#include <elfutils/libdw.h>

FORWARD(LIB_DW, Dwarf *, dwarf_begin, int, Dwarf_Cmd)
FORWARD(LIB_DW, Dwarf *, dwarf_begin_elf, Elf *, Dwarf_Cmd, Elf_Scn *)
FORWARD(LIB_DW, Elf *, dwarf_getelf, Dwarf *)
FORWARD(LIB_DW, int, dwarf_end, Dwarf *)
FORWARD(LIB_DW, const char *, dwarf_errmsg, int)

FORWARD(LIB_DW, Dwarf_CFI *, dwarf_getcfi, Dwarf *)
FORWARD(LIB_DW, Dwarf_CFI *, dwarf_getcfi_elf, Elf *)
FORWARD(LIB_DW, int, dwarf_cfi_end, Dwarf_CFI *)
FORWARD(LIB_DW, int, dwarf_next_cfi, const unsigned char[], Elf_Data *, bool, Dwarf_Off,
        Dwarf_Off *, Dwarf_CFI_Entry *)
FORWARD(LIB_DW, int, dwarf_cfi_addrframe, Dwarf_CFI *, Dwarf_Addr, Dwarf_Frame **)
FORWARD(LIB_DW, int, dwarf_frame_info, Dwarf_Frame *, Dwarf_Addr *, Dwarf_Addr *, bool *)
FORWARD(LIB_DW, int, dwarf_frame_cfa, Dwarf_Frame *, Dwarf_Op **, size_t *)
FORWARD(LIB_DW, int, dwarf_frame_register, Dwarf_Frame *, int, Dwarf_Op[3], Dwarf_Op **, size_t *)

FORWARD(LIB_DW, int, dwarf_get_units, Dwarf *, Dwarf_CU *, Dwarf_CU **, Dwarf_Half *, uint8_t *,
        Dwarf_Die *, Dwarf_Die *)
FORWARD(LIB_DW, int, dwarf_child, Dwarf_Die *, Dwarf_Die *)
FORWARD(LIB_DW, int, dwarf_siblingof, Dwarf_Die *, Dwarf_Die *)
FORWARD(LIB_DW, int, dwarf_tag, Dwarf_Die *)
FORWARD(LIB_DW, int, dwarf_haspc, Dwarf_Die *, Dwarf_Addr)
FORWARD(LIB_DW, ptrdiff_t, dwarf_ranges, Dwarf_Die *, ptrdiff_t, Dwarf_Addr *, Dwarf_Addr *,
        Dwarf_Addr *)
FORWARD(LIB_DW, int, dwarf_hasattr, Dwarf_Die *, unsigned)
FORWARD(LIB_DW, Dwarf_Attribute *, dwarf_attr, Dwarf_Die *, unsigned, Dwarf_Attribute *)
FORWARD(LIB_DW, Dwarf_Attribute *, dwarf_attr_integrate, Dwarf_Die *, unsigned, Dwarf_Attribute *)
FORWARD(LIB_DW, const char *, dwarf_formstring, Dwarf_Attribute *)
FORWARD(LIB_DW, int, dwarf_formudata, Dwarf_Attribute *, Dwarf_Word *)

FORWARD(LIB_DW, int, dwarf_getsrcfiles, Dwarf_Die *, Dwarf_Files **, size_t *)
FORWARD(LIB_DW, const char *, dwarf_filesrc, Dwarf_Files *, size_t, Dwarf_Word *, Dwarf_Word *)
FORWARD(LIB_DW, int, dwarf_getsrclines, Dwarf_Die *, Dwarf_Lines **, size_t *)
FORWARD(LIB_DW, Dwarf_Line *, dwarf_onesrcline, Dwarf_Lines *, size_t)
FORWARD(LIB_DW, int, dwarf_lineaddr, Dwarf_Line *, Dwarf_Addr *)
FORWARD(LIB_DW, const char *, dwarf_linesrc, Dwarf_Line *, Dwarf_Word *, Dwarf_Word *)
FORWARD(LIB_DW, int, dwarf_lineno, Dwarf_Line *, int *)
FORWARD(LIB_DW, int, dwarf_linecol, Dwarf_Line *, int *)
FORWARD(LIB_DW, int, dwarf_linediscriminator, Dwarf_Line *, unsigned *)
FORWARD(LIB_DW, int, dwarf_lineendsequence, Dwarf_Line *, bool *)
