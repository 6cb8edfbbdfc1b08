#include "symd/pack/provider.h"

#include "symd/core/cleanup.h"
#include "symd/core/module.h"
#include "symd/core/provenance.h"
#include "symd/pack/skeleton.h"
#include "symd/resolve/naming.h"
#include "symd/unwind/table.h"

/* What a pack says of an image. The line is NULL if there is nothing. */
struct packed {
    const struct pack *pack;
    const struct manifest_line *line;
};

static struct packed find_packed(const pack_list *packs, struct resolver *resolver,
                                 const struct image *image)
{
    uint32_t number = image_recording(&resolver->images, image)->pack;
    if (!number)
        return (struct packed){0};
    const struct pack *pack = packs->items[number - 1];
    return (struct packed){pack, pack_find_module(pack, resolver->profile, &image->identity)};
}

static enum cause stated_cause(const struct image *image, struct packed packed)
{
    const char *code = packed.line ? manifest_string(packed.line, "cause") : "";
    bool is_vdso = image->identity.kind == IMAGE_VDSO;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (strcmp(cause_text(cause)->code, code) == 0)
            return is_vdso && cause == CAUSE_STRIPPED       ? CAUSE_VDSO_STRIPPED
                   : is_vdso && cause == CAUSE_KERNEL_NO_ID ? CAUSE_VDSO_NO_ID
                                                            : cause;
    return CAUSE_NONE;
}

/* The reader may have the debug information that the maker lacked. */
static struct symd_module *open_richer(const struct naming *naming, struct symd_module *packed)
{
    const unsigned names = ELF_HOLDS_DWARF | ELF_HOLDS_SYMTAB;
    const char *id = symd_module_info(packed)->build_id;
    unsigned held = module_holdings(packed);
    if (!id || (held & ELF_HOLDS_DWARF))
        return NULL;
    struct symd_error error;
    struct symd_module *own =
        symd_module_open_build_id(naming->resolver->options.symbolizer, id, &error);
    unsigned offered = own ? module_holdings(own) : 0;
    if ((offered & ELF_HOLDS_CODE) && (offered & names) > (held & names))
        return own;
    symd_module_close(own);
    return NULL;
}

static bool name_from_index(struct naming *naming, struct packed packed)
{
    const struct pack_file *index = pack_find_file(packed.pack, packed.line, "index");
    if (!index)
        return false;
    struct symd_error error;
    AUTO_MODULE struct symd_module *file = module_of_index(
        naming->resolver->options.symbolizer, naming->image->path, index->contents, &error);
    if (!file) {
        resolver_warn(naming->resolver, "%s: %s; %s", packed.pack->name, error.message,
                      error.status == SYMD_ERROR_FORMAT
                          ? "use a newer symd, or ask for a pack made with --binaries"
                          : "make the pack again");
        return false;
    }
    AUTO_MODULE struct symd_module *richer = open_richer(naming, file);
    const char *warning = manifest_string(packed.line, "warning");
    if (*warning && !richer)
        resolver_warn(naming->resolver, "%s: when it was made: %s", packed.pack->name, warning);
    struct placement placement = {
        .is_file_offset = manifest_number(packed.line, "file-offsets"),
        .bias = manifest_number(packed.line, "index-bias"),
        .limit = manifest_number(packed.line, "index-limit"),
    };
    name_from_file(naming, richer ? richer : file, placement);
    return true;
}

static bool name_from_symbols(struct naming *naming, struct packed packed)
{
    const struct pack_file *symbols = pack_find_file(packed.pack, packed.line, "symbols");
    if (!symbols)
        return false;
    AUTO_SYMBOL_LIST struct symbol_list list = {0};
    text_append(&list.text, symbols->contents.data, symbols->contents.size);
    naming->resolver->profile->failed |= list.text.failed || !symbol_list_parse_perf_map(&list);
    name_from_list(naming, &list, manifest_number(packed.line, "symbols-bias"), "");
    return true;
}

/* Only the maker's machine could tell that the recorded build-id is a later file's. */
static bool is_in_doubt(const struct resolver *resolver, struct packed packed)
{
    return packed.line && !resolver->options.trust_paths &&
           strcmp(manifest_string(packed.line, "cause"), cause_text(CAUSE_AMBIGUOUS)->code) == 0;
}

static bool name(void *state, struct naming *naming)
{
    struct packed packed = find_packed(state, naming->resolver, naming->image);
    if (!packed.pack)
        return false;
    bool has_index = name_from_index(naming, packed);
    bool has_symbols = naming->unnamed.count && name_from_symbols(naming, packed);
    if (has_index || has_symbols || !is_in_doubt(naming->resolver, packed))
        return has_index || has_symbols;
    /* A program among the inputs may still be the one that ran. */
    naming->image->is_ambiguous = true;
    naming->image->cause = CAUSE_AMBIGUOUS;
    return !naming->resolver->named.count;
}

/* The table stays NULL if the maker needed none. */
static bool open_table(void *state, struct resolver *resolver, struct image *image)
{
    struct packed packed = find_packed(state, resolver, image);
    if (!packed.pack)
        return false;
    const struct pack_file *skeleton = pack_find_file(packed.pack, packed.line, "unwind");
    if (skeleton) {
        struct elf_file *file = skeleton_open(packed.pack->name, skeleton->contents);
        if (!file)
            resolver_warn(resolver,
                          "%s: cannot read the unwind tables of %s, so stacks may lack callers; "
                          "use a newer symd",
                          packed.pack->name, image->path);
        image->table = unwind_table_open(file);
        if (image->table)
            image->table->offset_bias = manifest_number(packed.line, "index-bias");
        image->has_sought_debug_frame = true;
    }
    return pack_find_file(packed.pack, packed.line, "index") || is_in_doubt(resolver, packed);
}

/* Where frames still lack names, gives the reason that the maker found. */
static void explain(void *state, struct resolver *resolver, struct image *image)
{
    if (image->cause)
        image->cause = stated_cause(image, find_packed(state, resolver, image)) ?: image->cause;
}

static void free_state(void *state)
{
    pack_list *packs = state;
    vector_each(pack, packs)
        pack_free(*pack);
    vector_free(packs);
}

const struct provider_calls pack_provider_calls = {
    .open_table = open_table, .name = name, .explain = explain, .free = free_state};

const char *pack_warning_of(const pack_list *packs, struct resolver *resolver,
                            const struct image *image)
{
    struct packed packed = find_packed(packs, resolver, image);
    return packed.line ? manifest_string(packed.line, "warning") : NULL;
}

bool pack_offer_jitdumps(const struct pack *pack, uint32_t number, struct jitdumps *jitdumps)
{
    vector_each(line, &pack->manifest.lines) {
        const struct pack_file *file =
            manifest_is(line, "jitdump") ? pack_find_file(pack, line, "file") : NULL;
        if (!file)
            continue;
        AUTO_TEXT struct text contents = {0};
        text_append(&contents, file->contents.data, file->contents.size);
        if (!jitdumps_add(jitdumps, manifest_string(line, "name"), &contents, NO_ID, number))
            return false;
    }
    return true;
}
