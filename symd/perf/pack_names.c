#include "symd/perf/pack_names.h"

#include "symd/core/provenance.h"
#include "symd/pack/skeleton.h"

static enum cause stated_cause(const struct target *target, struct packed_module packed)
{
    const char *code = packed.line ? manifest_string(packed.line, "cause") : "";
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (strcmp(cause_text(cause)->code, code) == 0)
            return cause == CAUSE_STRIPPED && target->module->image.kind == IMAGE_VDSO
                       ? CAUSE_VDSO_STRIPPED
                       : cause;
    return CAUSE_NONE;
}

/* The reader may have the debug information that the maker lacked. */
static struct symd_module *open_richer(const struct target *target, struct symd_module *packed)
{
    const unsigned names = ELF_HOLDS_DWARF | ELF_HOLDS_SYMTAB;
    const char *id = symd_module_info(packed)->build_id;
    unsigned held = module_holdings(packed);
    if (!id || (held & ELF_HOLDS_DWARF))
        return NULL;
    struct symd_error error;
    struct symd_module *own =
        symd_module_open_build_id(target->session->options.symbolizer, id, &error);
    unsigned offered = own ? module_holdings(own) : 0;
    if ((offered & ELF_HOLDS_CODE) && (offered & names) > (held & names))
        return own;
    symd_module_close(own);
    return NULL;
}

static bool name_from_index(struct target *target, struct packed_module packed)
{
    const struct pack_file *index = packed_module_file(packed, "index");
    if (!index)
        return false;
    struct symd_error error;
    AUTO_MODULE struct symd_module *file =
        module_of_index(target->session->options.symbolizer, target->path, index->contents, &error);
    if (!file) {
        session_warn(target->session, "%s: %s; %s", packed.pack->name, error.message,
                     error.status == SYMD_ERROR_FORMAT
                         ? "use a newer symd, or ask for a pack made with --binaries"
                         : "make the pack again");
        return false;
    }
    AUTO_MODULE struct symd_module *richer = open_richer(target, file);
    const char *warning = manifest_string(packed.line, "warning");
    if (*warning && !richer)
        session_warn(target->session, "%s: when it was made: %s", packed.pack->name, warning);
    struct placement placement = {
        .is_file_offset = manifest_number(packed.line, "file-offsets"),
        .bias = manifest_number(packed.line, "index-bias"),
        .limit = manifest_number(packed.line, "index-limit"),
    };
    target_name_from_file(target, richer ? richer : file, placement);
    return true;
}

static bool name_from_symbols(struct target *target, struct packed_module packed)
{
    const struct pack_file *symbols = packed_module_file(packed, "symbols");
    if (!symbols)
        return false;
    AUTO_SYMBOL_LIST struct symbol_list list = {0};
    text_append(&list.text, symbols->contents.data, symbols->contents.size);
    target->session->profile.failed |= list.text.failed || !symbol_list_parse_perf_map(&list);
    target_name_from_list(target, &list, manifest_number(packed.line, "symbols-bias"), "");
    return true;
}

/* Only the maker's machine could tell that the recorded build-id is a later file's. */
static bool is_in_doubt(const struct session *session, struct packed_module packed)
{
    return packed.line && !session->options.trust_paths &&
           strcmp(manifest_string(packed.line, "cause"), cause_text(CAUSE_AMBIGUOUS)->code) == 0;
}

bool name_from_pack(struct target *target, struct packed_module packed)
{
    bool has_index = name_from_index(target, packed);
    bool has_symbols = target->unnamed.count && name_from_symbols(target, packed);
    if (has_index || has_symbols || !is_in_doubt(target->session, packed))
        return has_index || has_symbols;
    target->module->cause = CAUSE_AMBIGUOUS;
    return true;
}

bool table_from_pack(struct session *session, struct module *module)
{
    struct packed_module packed = pack_find_module(session, &module->image);
    const struct pack_file *skeleton = packed_module_file(packed, "unwind");
    if (skeleton) {
        struct elf_file *file = skeleton_open(packed.pack->name, skeleton->contents);
        if (!file)
            session_warn(
                session,
                "%s: cannot read the unwind tables of %s, so stacks may lack callers; use a "
                "newer symd",
                packed.pack->name, profile_string(&session->profile, module->image.path));
        module->table = unwind_table_open(file);
        module->has_sought_debug_frame = true;
    }
    return packed_module_file(packed, "index") || is_in_doubt(session, packed);
}

void explain_from_pack(struct target *target, struct packed_module packed)
{
    enum cause cause = stated_cause(target, packed);
    if (cause && target->module->cause)
        target->module->cause = cause;
}
