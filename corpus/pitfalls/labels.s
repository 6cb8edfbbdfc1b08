# Symbols as assembly leaves them: with no type or size, inside a function, and with odd names.
        .text
        .globl  bare_label
bare_label:
        nop                             # mark: bare
        nop
        ret

        .type   sized, @function
sized:
        nop
inner_label:
        ret
        .size   sized, . - sized

        .type   "semi;colon \"quoted\"", @function
"semi;colon \"quoted\"":
        ret
        .size   "semi;colon \"quoted\"", 1

        .section .note.GNU-stack, "", @progbits
