// AArch64 frames whose layout the tests know, so that they can write its stacks without running it.
#ifdef DEBUG_FRAME
        .cfi_sections .debug_frame
#endif
        .macro function name
        .type \name, %function
\name:  .cfi_startproc
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

        .macro push_record
        stp x29, x30, [sp, -16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x29, -16
        .cfi_offset x30, -8
        mov x29, sp
        .endm

        .text
function start
        .cfi_undefined x30
        bl main
$x.in_start:
end start

// Its frame grows at run time, so only x29 leads out of it.
function main
        push_record
        .cfi_def_cfa_register x29
        sub sp, sp, x0
        bl signed
$x.after_signed:
        bl framed
$x.after_framed:
        bl jumper
$x.after_jumper:
        blr x1
$x.after_pointer:
        brk 0
end main

// It signs its return address, and keeps no frame pointer.
function signed
        hint 25 // paciasp
        .cfi_negate_ra_state
        str x30, [sp, -32]!
        .cfi_def_cfa_offset 32
        .cfi_offset x30, -32
        bl leaf
$x.in_signed:
        brk 0
end signed

function framed
        push_record
        bl leaf
$x.in_framed:
        ldp x29, x30, [sp], 16
        ret
end framed

function jumper
        push_record
        ldp x29, x30, [sp], 16
        b framed
end jumper

function leaf
        nop
$x.in_leaf:
        ret
end leaf
