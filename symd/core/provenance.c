#include "symd/core/provenance.h"

#include "symd/core/module.h"
#include "symd/index/writer.h"

unsigned module_holdings(struct symd_module *module)
{
    struct answerer answerer;
    return module_answerer(module, &answerer, NULL) ? answerer_holdings(&answerer) : 0;
}

const struct debug_files *module_files(struct symd_module *module)
{
    return module_locate(module, NULL) ? &module->files : NULL;
}

bool module_find_trouble(struct symd_module *module, enum trouble_kind kind,
                         struct symd_error *description)
{
    struct answerer answerer;
    if (!module_answerer(module, &answerer, NULL) || !answerer.decoder)
        return false;
    decoder_decode_all(answerer.decoder);
    atomic_fetch_or(&module->troubles_told, 1U << kind);
    return decoder_trouble(answerer.decoder, kind, description) ||
           (kind == TROUBLE_MISSING_SPLIT_FILE && !check_supplement(&module->files, description));
}

bool module_index_image(struct symd_module *module, struct bytes *image, void **made,
                        struct symd_error *error)
{
    struct answerer answerer;
    if (!module_checked_answerer(module, &answerer, error))
        return false;
    if (answerer.index) {
        *image = answerer.index->image;
        return true;
    }
    decoder_decode_all(answerer.decoder);
    if (!index_write(answerer.decoder, &module->files.build_id, module->name, made, &image->size,
                     error))
        return false;
    image->data = *made;
    return !decoder_trouble(answerer.decoder, TROUBLE_MEMORY, error);
}

struct visitor {
    bool (*visit)(void *context, const struct elf_file *file);
    void *context;
};

static bool visit_split_file(void *context, const struct split_file *file)
{
    const struct visitor *visitor = context;
    return visitor->visit(visitor->context, file->catalog.sections.elf);
}

bool module_each_file(struct symd_module *module,
                      bool (*visit)(void *context, const struct elf_file *file), void *context)
{
    const struct debug_files *files = module_files(module);
    if (!files)
        return true;
    const struct elf_file *parts[] = {files->executable, files->dwarf, files->supplement,
                                      files->symbols_are_mini ? NULL : files->symbols};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        bool is_new = parts[i] != NULL;
        for (size_t earlier = 0; earlier < i; earlier++)
            is_new &= parts[earlier] != parts[i];
        if (is_new && !visit(context, parts[i]))
            return false;
    }
    struct visitor visitor = {visit, context};
    if (module->decoder)
        return decoder_each_split_file(module->decoder, visit_split_file, &visitor);
    /* An index does not say which split files it was made from. */
    struct decoder_inputs inputs = decoder_inputs_of(files, module->symbolizer->options.threads);
    struct decoder *decoder = decoder_new(&inputs);
    bool ok = decoder && decoder_each_split_file(decoder, visit_split_file, &visitor);
    decoder_free(decoder);
    return ok;
}
