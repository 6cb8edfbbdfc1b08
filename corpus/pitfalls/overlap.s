# Three units whose ranges all cover the same three functions, while each describes only one. Some
# linkers and old compilers leave such ranges. The middle function also has a row for line 0.
# With WITHOUT_RANGES the units do not say where their code is at all, which DWARF allows.
        .text
        .macro  function name
        .globl  \name
        .type   \name, @function
\name:  nop
        nop
        ret
        .size   \name, 3
        .endm

        function one
        function two
        function three
.Lend:

        .section .debug_abbrev, "", @progbits
.Labbreviations:
        .byte   1, 0x11, 1              # compile_unit, with children
        .ifndef WITHOUT_RANGES
        .byte   0x11, 0x01, 0x12, 0x01  # low_pc and high_pc: addresses
        .endif
        .byte   0x10, 0x06, 0x13, 0x0b  # stmt_list: data4; language: data1
        .byte   0, 0
        .byte   2, 0x2e, 0              # subprogram
        .byte   0x03, 0x16              # name: indirect
        .byte   0x11, 0x01, 0x12, 0x01
        .byte   0, 0, 0

        .macro  unit name, line, step
        .section .debug_info, "", @progbits
        .long   2f - 1f
1:      .short  2
        .long   .Labbreviations
        .byte   8
        .byte   1
        .ifndef WITHOUT_RANGES
        .quad   one, .Lend
        .endif
        .long   .Llines_\name
        .byte   1                       # C89
        .byte   2, 0x08                 # the indirect form is a string
        .asciz  "\name"
        .quad   \name, \name + 3
        .byte   0
2:
        .section .debug_line, "", @progbits
.Llines_\name:
        .long   3f - 1f
1:      .short  2
        .long   2f - 4f
4:      .byte   1, 1, -5, 14, 10        # instruction size, is_stmt, line base, range, opcode base
        .byte   0, 1, 1, 1, 1, 0, 0, 0, 1
        .byte   0                       # no folders
        .asciz  "/src/\name\().c"
        .byte   0, 0, 0, 0
2:      .byte   0, 9, 2                 # set_address
        .quad   \name
        .byte   3                       # advance_line
        .sleb128 \line - 1
        .byte   1, 9, 1, 0, 3           # copy, fixed_advance_pc 1, advance_line
        .sleb128 \step
        .byte   1, 2, 2, 0, 1, 1        # copy, advance_pc 2, end_sequence
3:
        .endm

        unit    one, 10, 1
        unit    two, 20, -20
        unit    three, 30, 1

        .section .note.GNU-stack, "", @progbits
