#include "symd/cli/lookup/run_time.h"

#include "symd/base/scan.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/process_options.h"
#include "symd/elf/file.h"

#include <symd/module.h>

void slide_from_base(struct address_rules *rules, uint64_t base)
{
    rules->has_slide = true;
    rules->slide = base ? base - symd_module_info(rules->module)->image_base : 0;
}

/* By its build-id where the file is still there, else by its name without endings such as .debug.
 */
static int likeness(const struct address_rules *rules, const struct maps_entry *entry)
{
    const struct symd_module_info *info = symd_module_info(rules->module);
    AUTO_ELF struct elf_file *file = info->build_id ? elf_file_open(entry->path, NULL) : NULL;
    if (file && strcmp(build_id_format(&file->build_id).hex, info->build_id) == 0)
        return 3;
    const char *own = path_base_name(info->name), *name = path_base_name(entry->path);
    if (address_names_module(rules, entry->path))
        return 2;
    return starts_with(own, name) && own[strlen(name)] == '.';
}

struct segment_search {
    const struct maps_entry *entry;
    struct address_rules *rules;
};

static bool take_code_segment(void *context, const struct symd_segment *segment)
{
    struct segment_search *search = context;
    const struct maps_entry *entry = search->entry;
    if (!segment->has_code || segment->offset - entry->offset >= entry->end - entry->start)
        return true;
    search->rules->has_slide = true;
    search->rules->slide = entry->start + segment->offset - entry->offset - segment->address;
    return false;
}

bool slide_from_maps(struct address_rules *rules, const char *path)
{
    CLEANUP(maps_free) struct maps maps = {0};
    if (!maps_option_read(path, &maps))
        return false;
    const struct maps_entry *found = NULL;
    int best = 0;
    vector_each(entry, &maps.entries) {
        int score = entry->is_executable && *entry->path == '/' ? likeness(rules, entry) : 0;
        found = score > best ? entry : found;
        best = score > best ? score : best;
    }
    uint64_t base;
    if (found)
        symd_module_each_segment(rules->module, take_code_segment,
                                 &(struct segment_search){found, rules}, NULL);
    if (found && !rules->has_slide && maps_base(&maps, found, &base))
        slide_from_base(rules, base);
    if (!rules->has_slide)
        console_message("%s: does not show where %s was loaded; give --base ADDRESS", path,
                        symd_module_info(rules->module)->name);
    return rules->has_slide;
}

struct pasted_frame read_pasted_frame(struct log_reader *reader, const struct address_rules *rules,
                                      const char *line)
{
    struct cursor text = scan_string(line);
    if (!rules->module || !strpbrk(line, "#:[/") || !log_read_line(reader, scan_rest(&text), false))
        return (struct pasted_frame){0};
    const struct log_frame *frame = reader->frames.items;
    if (reader->frames.count != 1 || frame->form->is_sample || frame->form->is_tentative)
        return (struct pasted_frame){.is_remark = reader->remark && !strstr(line, "0x")};
    /* With nothing before it, the kernel's form is only a way to write an address. */
    bool is_typed = frame->symbol_size && frame->start == text.at;
    AUTO_FREE char *module =
        strndup(frame->module.size ? (const char *)frame->module.data : "", frame->module.size);
    bool is_own = !frame->module.size || address_names_module(rules, module);
    return (struct pasted_frame){
        .is_remark = frame->has_address && !frame->address,
        .is_return = frame->role == ROLE_RETURN && !is_typed &&
                     !(frame->form->starts_exact && frame->number == 0),
        .is_own = is_own,
        .has_address = frame->has_address,
        .address = frame->address,
        .counts_from_base = is_own && frame->addressing == ADDRESSING_FROM_BASE,
        .offset = frame->offset,
    };
}

bool address_list_add_frame(address_list *list, const struct address_rules *rules,
                            const struct pasted_frame *frame, char *line, struct symd_error *error)
{
    if (frame->is_remark)
        return true;
    uint64_t image_base = rules->module ? symd_module_info(rules->module)->image_base : 0;
    if (frame->counts_from_base)
        return vector_push(list, frame->offset + image_base + rules->slide);
    if (address_list_add_line(list, rules, line, error))
        return true;
    if (!frame->has_address || !frame->is_own)
        return false;
    if (rules->has_slide || image_base)
        return vector_push(list, frame->address);
    return fail(error, SYMD_ERROR_ARGUMENT,
                "this frame has an address of the process; give the whole trace to 'symd "
                "symbolize', or say where the module was with --base or --maps");
}
