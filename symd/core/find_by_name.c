/* From the name of a symbol or a section to its place in a module. */
#include "symd/core/module.h"

bool symd_module_find_symbol(struct symd_module *module, const char *name, uint64_t *address,
                             uint64_t *size, struct symd_error *error)
{
    struct answerer answerer;
    struct symbol symbol;
    enum symd_status status;
    do {
        if (!module_answerer(module, &answerer, error))
            return false;
        struct symbol_view view = answerer_symbols(&answerer);
        status = symbol_names_find(&module->symbol_names[answerer.decoder != NULL], &view, name,
                                   *size, &symbol);
    } while (answerer_went_bad(&answerer));
    if (!module_tell_trouble(module, &answerer, error))
        return false;
    if (status == SYMD_ERROR_NOT_FOUND)
        return fail(error, status, "%s has no symbol '%s'", module->name, name);
    if (status == SYMD_ERROR_AMBIGUOUS)
        return fail(error, status,
                    "%s has several symbols called '%s'; give the mangled name or an address",
                    module->name, name);
    if (status != SYMD_OK)
        return fail_memory(error);
    *address = symbol.address;
    *size = symbol.is_label ? 0 : symbol.size;
    return true;
}

bool symd_module_find_section(struct symd_module *module, const char *name, uint64_t *address,
                              uint64_t *size, struct symd_error *error)
{
    const struct elf_file *file = module->files.named;
    if (!file) {
        if (!module_locate(module, error))
            return false;
        file = module->files.executable ? module->files.executable
                                        : decoder_inputs_of(&module->files, 1).other;
    }
    vector_each(section, &file->sections) {
        if (strcmp(section->name, name) == 0) {
            *address = section->header.sh_addr;
            *size = section->header.sh_flags & SHF_ALLOC ? section->header.sh_size : 0;
            return true;
        }
    }
    return fail(error, SYMD_ERROR_NOT_FOUND, "%s: cannot find section %s; 'readelf -S' lists them",
                module->name, name);
}
