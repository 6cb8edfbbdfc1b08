#include "symd/core/module.h"

#include "cache/inventory.h"
#include "symd/core/scout.h"
#include "symd/decoder/trouble.h"
#include "symd/locate/fetch.h"
#include "symd/locate/keep.h"

#include <symd/module.h>
#include <sys/stat.h>

static bool repeat_error(const struct symd_error *remembered, struct symd_error *error)
{
    if (remembered->status != SYMD_OK && error)
        *error = *remembered;
    return remembered->status == SYMD_OK;
}

bool module_locate(struct symd_module *module, struct symd_error *error)
{
    if (once_begin(&module->located)) {
        if (debug_files_locate(&module->files, &module->locate_error))
            module->locate_error.status = SYMD_OK;
        once_end(&module->located);
    }
    return repeat_error(&module->locate_error, error);
}

static void warn_of_damaged_index(const struct symd_module *module)
{
    symbolizer_notify(module->symbolizer, SYMD_NOTICE_WARNING,
                      "%s: its index in the cache is damaged, and is not used; 'symd cache add' on "
                      "the file rebuilds it",
                      module->name);
}

static void open_decoder(struct symd_module *module)
{
    if (module->index)
        warn_of_damaged_index(module);
    if (!module_locate(module, &module->decoder_error))
        return;
    struct decoder_inputs inputs =
        decoder_inputs_of(&module->files, module->symbolizer->options.threads);
    module->decoder = decoder_new(&inputs);
    struct symd_error lack;
    if (!module->decoder)
        (void)fail_memory(&module->decoder_error);
    else if (!check_supplement(&module->files, &lack))
        symbolizer_notify(module->symbolizer, SYMD_NOTICE_WARNING, "%s", lack.message);
}

bool module_answerer(struct symd_module *module, struct answerer *answerer,
                     struct symd_error *error)
{
    if (module->index && !index_is_damaged(module->index)) {
        *answerer = answerer_of_index(module->index);
        return true;
    }
    if (once_begin(&module->decoder_opened)) {
        open_decoder(module);
        once_end(&module->decoder_opened);
    }
    if (!module->decoder) {
        repeat_error(&module->decoder_error, error);
        return false;
    }
    *answerer = (struct answerer){.decoder = module->decoder, .layout = &module->decoder->layout};
    return true;
}

bool module_checked_answerer(struct symd_module *module, struct answerer *answerer,
                             struct symd_error *error)
{
    if (module->index)
        index_check_pages(module->index, module->symbolizer->options.threads);
    return module_answerer(module, answerer, error);
}

bool module_tell_trouble(struct symd_module *module, const struct answerer *answerer,
                         struct symd_error *error)
{
    if (!answerer->decoder)
        return true;
    if (decoder_trouble(answerer->decoder, TROUBLE_MEMORY, error))
        return false;
    for (enum trouble_kind kind = TROUBLE_MEMORY + 1; kind < TROUBLE_KIND_COUNT; kind++) {
        struct symd_error trouble;
        unsigned bit = 1U << kind;
        if (!(atomic_load(&module->troubles_told) & bit) &&
            decoder_trouble(answerer->decoder, kind, &trouble) &&
            !(atomic_fetch_or(&module->troubles_told, bit) & bit))
            symbolizer_notify(module->symbolizer,
                              trouble.status == SYMD_ERROR_DAMAGED ? SYMD_NOTICE_DAMAGE
                                                                   : SYMD_NOTICE_WARNING,
                              "%s", trouble.message);
    }
    return true;
}

/* Undoes a search that downloaded only what an index lacks. Only while the module is set up. */
static void forget_search(struct symd_module *module)
{
    struct elf_file *named = module->files.named;
    struct build_id id = module->files.build_id;
    module->files.named = NULL;
    debug_files_free(&module->files);
    debug_files_init(&module->files, &module->symbolizer->search, named, &id);
    module->located.done = false;
}

/* Tools such as patchelf move segments within a file, and keep its build-id. */
static bool take_segments(struct index *index, const struct elf_file *named)
{
    if (!named || !(named->holdings & ELF_HOLDS_CODE))
        return true;
    index->layout.segments.count = 0;
    return layout_add_segments(&index->layout, named);
}

static struct index *find_index(struct symd_module *module)
{
    struct symd_symbolizer *symbolizer = module->symbolizer;
    AUTO_FREE char *path = store_path(&symbolizer->store, &module->files.build_id, STORE_INDEX);
    if (!path || symbolizer->options.ignore_index)
        return NULL;
    struct symd_error error;
    struct index *index = index_open(path, &module->files.build_id, &error);
    if (!index) {
        if (error.status == SYMD_ERROR_DAMAGED)
            warn_of_damaged_index(module);
        else if (error.status != SYMD_ERROR_NOT_FOUND)
            symbolizer_notify(symbolizer, SYMD_NOTICE_SEARCH, "%s", error.message);
        return NULL;
    }
    if ((index->holdings & EVERYTHING) != EVERYTHING) {
        if (search_can_fetch(&symbolizer->search) && index_check_pages(index, 1))
            module->files.needless = index->holdings;
        module_locate(module, NULL);
    }
    bool serves = index_covers(index, &module->files) &&
                  !store_has_twin(&symbolizer->store, module->files.named) &&
                  take_segments(index, module->files.named);
    symbolizer_notify(symbolizer, SYMD_NOTICE_SEARCH, "%s: %s", path,
                      serves ? "using this index"
                             : "not used, as it was made from poorer or other files");
    if (serves && index->is_dated && module->files.named)
        index->layout.has_mode_bit = elf_has_mode_bit(module->files.named);
    if (serves)
        return index;
    if (module->files.needless)
        forget_search(module);
    index_close(index);
    return NULL;
}

static uint64_t image_base_of(const struct symd_module *module, const struct layout *layout)
{
    vector_each(segment, &layout->segments)
        if (segment->offset == 0)
            return segment->address;
    /* A debug file keeps the addresses of the program's segments, though not their offsets. */
    const struct elf_file *file = decoder_inputs_of(&module->files, 1).other;
    if (file)
        vector_each(header, &file->program_headers)
            if (header->p_type == PT_LOAD)
                return header->p_vaddr;
    return 0;
}

static bool set_up(struct symd_module *module, const char *name, struct symd_error *error)
{
    module->name = strdup(name);
    if (!module->name)
        return fail_memory(error);
    module->cache_entry = store_file_path(&module->symbolizer->store, &module->files.build_id, "");
    if (!module->index && module->cache_entry)
        scout_fetch_index(module->symbolizer, &module->files);
    if (module->cache_entry)
        module->cache_entry_stamp = file_stamp_of_path(module->cache_entry);
    if (!module->index)
        module->index = find_index(module);
    struct answerer answerer;
    if (!module_answerer(module, &answerer, error))
        return false;
    module->build_id_text = build_id_format(&module->files.build_id);
    module->info = (struct symd_module_info){
        .name = module->name,
        .build_id = module->files.build_id.size ? module->build_id_text.hex : NULL,
        .address_size = answerer.layout->address_size,
        .image_base = image_base_of(module, answerer.layout),
    };
    return true;
}

/* Takes over `named`. */
static struct symd_module *module_new(struct symd_symbolizer *symbolizer, const char *name,
                                      struct elf_file *named, const struct build_id *id,
                                      struct symd_error *error)
{
    struct symd_module *module = calloc(1, sizeof *module);
    if (!module) {
        elf_file_close(named);
        (void)fail_memory(error);
        return NULL;
    }
    module->symbolizer = symbolizer;
    debug_files_init(&module->files, &symbolizer->search, named, id);
    if (set_up(module, name, error))
        return module;
    symd_module_close(module);
    return NULL;
}

struct symd_module *symd_module_open(struct symd_symbolizer *symbolizer, const char *path,
                                     struct symd_error *error)
{
    struct elf_file *file = elf_file_open(path, error);
    return file ? module_new(symbolizer, path, file, &file->build_id, error) : NULL;
}

struct symd_module *symd_module_open_descriptor(struct symd_symbolizer *symbolizer, int descriptor,
                                                const char *name, struct symd_error *error)
{
    struct stat status;
    struct elf_file *file = NULL;
    if (fstat(descriptor, &status) != 0)
        error_set_from_errno(error, "read", name);
    else if (!S_ISREG(status.st_mode))
        error_set(error, SYMD_ERROR_ARGUMENT,
                  "%s: is not a regular file; copy it to one, or to a memfd", name);
    else
        file = elf_file_read(name, descriptor, error);
    return file ? module_new(symbolizer, name, file, &file->build_id, error) : NULL;
}

struct symd_module *module_of_index(struct symd_symbolizer *symbolizer, const char *name,
                                    struct bytes image, struct symd_error *error)
{
    struct build_id id;
    struct index *index = index_borrow(name, image, &id, error);
    struct symd_module *module = index ? calloc(1, sizeof *module) : NULL;
    if (!module) {
        if (index)
            (void)fail_memory(error);
        index_close(index);
        return NULL;
    }
    module->symbolizer = symbolizer;
    module->index = index;
    debug_files_init(&module->files, &symbolizer->search, NULL, &id);
    /* There are no files to fall back on. */
    error_set(&module->decoder_error, SYMD_ERROR_DAMAGED, "%s: the index is damaged", name);
    module->locate_error = module->decoder_error;
    module->located.done = module->decoder_opened.done = true;
    if (set_up(module, name, error))
        return module;
    symd_module_close(module);
    return NULL;
}

/* perf and the kernel keep the first 20 bytes of a build-id; the cache may know the rest. */
static void complete_build_id(struct symd_symbolizer *symbolizer, struct build_id *id)
{
    const size_t kept_size = 20;
    const struct store *store = &symbolizer->store;
    struct build_id_text text = build_id_format(id);
    struct completion completion = {.prefix = text.hex};
    struct store_entry exact;
    if (id->size == kept_size && store->directory && !store_read_entry(store, id, &exact) &&
        listing_complete(&symbolizer->stored_ids, store->directory, &completion) &&
        completion.found.size && !completion.is_ambiguous)
        *id = completion.found;
}

struct symd_module *symd_module_open_build_id(struct symd_symbolizer *symbolizer,
                                              const char *build_id, struct symd_error *error)
{
    struct build_id id = build_id_parse(build_id);
    complete_build_id(symbolizer, &id);
    if (id.size)
        return module_new(symbolizer, build_id, NULL, &id, error);
    error_set(error, SYMD_ERROR_ARGUMENT,
              "'%s' is not a build-id, which is an even number of hexadecimal digits", build_id);
    return NULL;
}

void symd_module_close(struct symd_module *module)
{
    if (!module)
        return;
    for (size_t i = 0; i < COUNT_OF(module->symbol_names); i++)
        symbol_names_free(&module->symbol_names[i]);
    for (size_t i = 0; i < COUNT_OF(module->names); i++)
        name_table_free(&module->names[i]);
    for (size_t i = 0; i < COUNT_OF(module->routines); i++)
        free(module->routines[i]);
    pool_free(&module->shown_routines);
    decoder_free(module->decoder);
    index_close(module->index);
    debug_files_free(&module->files);
    free(module->cache_entry);
    free(module->name);
    free(module);
}

const struct symd_module_info *symd_module_info(const struct symd_module *module)
{
    return &module->info;
}
