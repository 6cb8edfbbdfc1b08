#include "symd/decoder/trouble.h"

#include <inttypes.h>

static bool describe_dwarf(const char *path, const struct dwarf_trouble *trouble,
                           struct symd_error *description)
{
    /* A lost section is the cause of whatever goes wrong in the units. */
    if (trouble->bad_section)
        error_set(description, SYMD_ERROR_DAMAGED,
                  "%s: damaged or unreadable DWARF: %s %s; the symbol table answers instead",
                  trouble->bad_section_file, trouble->bad_section, trouble->section_problem);
    else if (trouble->unit_problem)
        error_set(description, SYMD_ERROR_DAMAGED,
                  "%s: damaged DWARF in the unit at 0x%" PRIx64
                  ": %s; damaged units get symbol names only, so copy or build the file again",
                  path, trouble->damaged_unit, trouble->unit_problem);
    return trouble->bad_section || trouble->unit_problem;
}

bool decoder_trouble(struct decoder *decoder, enum trouble_kind kind,
                     struct symd_error *description)
{
    struct dwarf_trouble dwarf = {0};
    const char *path = decoder->dwarf && dwarf_reader_trouble(decoder->dwarf, &dwarf)
                           ? decoder->inputs.dwarf.main->path
                           : "";
    switch (kind) {
    case TROUBLE_MEMORY:
        if (!dwarf.out_of_memory && !atomic_load(&decoder->out_of_memory))
            return false;
        error_set(description, SYMD_ERROR_MEMORY, "out of memory");
        return true;
    case TROUBLE_DWARF:
        return describe_dwarf(path, &dwarf, description);
    case TROUBLE_SYMBOLS:
        if (decoder->go.is_damaged) {
            error_set(description, SYMD_ERROR_DAMAGED,
                      "%s: damaged Go tables: some names and lines are lost; copy or build the "
                      "file again",
                      decoder->go.file->path);
            return true;
        }
        if (!once_is_done(&decoder->symbols_read) || !decoder->symbols.damaged)
            return false;
        error_set(description, SYMD_ERROR_DAMAGED,
                  "%s: damaged symbol table: some names are lost; copy or build the file again",
                  decoder->symbols.damaged->path);
        return true;
    default:
        if (!dwarf.missing_split_file)
            return false;
        error_set(description, SYMD_ERROR_NOT_FOUND,
                  "%s: its split DWARF (%s) is missing or from another build, so inlined frames "
                  "may be too; put its .dwp or .dwo files beside it",
                  path, dwarf.missing_split_file);
        return true;
    }
}
