/* ELF notes in bytes that libelf has not seen: a core's, or those of a program in memory. */
#ifndef SYMD_ELF_NOTE_H
#define SYMD_ELF_NOTE_H

#include "symd/base/build_id.h"

#include <elf.h>

/* It borrows its bytes. */
struct elf_note {
    uint32_t type;
    struct bytes owner; /* with its NUL */
    struct bytes content;
};

static inline struct bytes elf_note_part(struct cursor *notes, uint32_t size)
{
    struct bytes part = cursor_bytes(notes, size);
    cursor_skip(notes, min_u64(-size % 4, cursor_left(notes)));
    return part;
}

/* False at the end, and at a note that is cut short. */
static inline bool elf_next_note(struct cursor *notes, struct elf_note *note)
{
    uint32_t owner_size = cursor_u32(notes);
    uint32_t content_size = cursor_u32(notes);
    note->type = cursor_u32(notes);
    note->owner = elf_note_part(notes, owner_size);
    note->content = elf_note_part(notes, content_size);
    return !notes->overrun;
}

static inline bool elf_note_is_from(const struct elf_note *note, const char *owner)
{
    return bytes_equal(note->owner, (struct bytes){(const uint8_t *)owner, strlen(owner) + 1});
}

/* None if no note has one. */
static inline struct build_id elf_notes_build_id(struct cursor notes)
{
    for (struct elf_note note; elf_next_note(&notes, &note);)
        if (note.type == NT_GNU_BUILD_ID && elf_note_is_from(&note, "GNU"))
            return build_id_from_bytes(note.content);
    return (struct build_id){0};
}

#endif
