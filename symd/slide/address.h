/* What the number in a frame can mean. */
#ifndef SLIDE_ADDRESS_H
#define SLIDE_ADDRESS_H

/* Where it stands to the instruction that matters. */
enum frame_role {
    ROLE_RETURN, /* just after a call */
    ROLE_EXACT,  /* where the thread was stopped */
    ROLE_CALL,   /* a return address that its printer has moved back into the call */
    ROLE_EITHER, /* ROLE_RETURN or ROLE_CALL, as printers differ */
};

/* What it counts from. */
enum addressing {
    ADDRESSING_UNKNOWN,     /* it is one of a process */
    ADDRESSING_ELF,         /* it is the file's own, as nm shows it */
    ADDRESSING_FROM_BASE,   /* it counts from the module's first byte */
    ADDRESSING_FILE_OFFSET, /* it is an offset in the executable file */
};

#endif
