#include "symd/doctor/binary.h"

#include "symd/base/file.h"
#include "symd/core/cleanup.h"
#include "symd/core/provenance.h"
#include "symd/source/origin.h"
#include "symd/unwind/frame_pointer.h"

enum {
    MOST_FUNCTIONS = 20000,         /* more would take longer, and tell nothing new */
    TOLERATED_PERCENT = 5,          /* without frame pointers: assembly, mostly */
    TOLERATED_SAMPLED_PERCENT = 40, /* of the hot functions, more are assembly */
};

/* The fixes for one kind of build. */
struct remedies {
    const char *build_id;
    const char *symbols;
    const char *debug_info;
    const char *split_dwarf;
    const char *frame_pointers;
    const char *brief_debug_info;
    const char *brief_frame_pointers;
};

#define OR_DUMP_STACKS "; or record with 'perf record --call-graph dwarf'"

static const struct remedies for_rust = {
    "build with 'RUSTFLAGS=\"-C link-arg=-Wl,--build-id\"'",
    "set 'strip = false' and 'debug = true' under [profile.release] in Cargo.toml; or, if there is "
    "a debug file, pass its folder as --debug-dir",
    "set 'debug = true' under [profile.release] in Cargo.toml, or pass -g to rustc; "
    "'debug = \"line-tables-only\"' is enough, and the code is no slower",
    "put the .dwp or .dwo files of this build beside it, or pass their folder as --debug-dir; or "
    "build with 'split-debuginfo = \"off\"'",
    "build with 'RUSTFLAGS=\"-C force-frame-pointers=yes\"', and any C code with "
    "'CFLAGS=-fno-omit-frame-pointer'" OR_DUMP_STACKS,
    "set 'debug = true' in its Cargo profile",
    "build with -Cforce-frame-pointers",
};

static const struct remedies for_c = {
    "link with -Wl,--build-id",
    "build with -g and do not strip it; or, if there is a debug file, pass its folder as "
    "--debug-dir",
    "build with -g; the code is no slower",
    "put the .dwp or .dwo files of this build beside it, or pass their folder as --debug-dir; or "
    "build without -gsplit-dwarf",
    "build with -fno-omit-frame-pointer" OR_DUMP_STACKS,
    "build with -g",
    "build with -fno-omit-frame-pointer",
};

#define INSTALL_DEBUG_PACKAGE                                                                   \
    "install its debug package (-dbgsym, -dbg or -debuginfo), or set DEBUGINFOD_URLS and pass " \
    "--fetch"

static const struct remedies for_system = {
    "pack the recording with 'symd pack' before the file is upgraded",
    INSTALL_DEBUG_PACKAGE,
    INSTALL_DEBUG_PACKAGE,
    INSTALL_DEBUG_PACKAGE,
    "record with 'perf record --call-graph dwarf'",
    "install its debug package",
    "record with '--call-graph dwarf'",
};

#define BUILD_TOOLCHAIN \
    "it comes with Rust, so only a toolchain built with 'debuginfo-level = 1' has more"

static const struct remedies for_toolchain = {
    "pack the recording with 'symd pack' before the toolchain is updated",
    BUILD_TOOLCHAIN,
    BUILD_TOOLCHAIN,
    BUILD_TOOLCHAIN,
    "record with 'perf record --call-graph dwarf'",
    "Rust is shipped so",
    "record with '--call-graph dwarf'",
};

/* Such as librustc_driver and a shared libstd, wherever rustup or an installer put them. */
static bool is_toolchain_path(const char *path)
{
    const char *name = path_base_name(path);
    return strstr(path, "rustup/toolchains/") || strstr(path, "/lib/rustlib/") ||
           starts_with(name, "librustc_driver-") || starts_with(name, "libstd-");
}

bool is_system_path(const char *path)
{
    static const char *const folders[] = {"/lib/",    "/lib64/",   "/bin/",      "/sbin/",
                                          "/usr/lib", "/usr/bin/", "/usr/sbin/", "["};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (starts_with(path, folders[i]))
            return true;
    return is_toolchain_path(path);
}

/* Of functions that use the stack. */
struct frame_count {
    size_t all;
    size_t omitting;
    const char *example; /* the largest that omits it; may be NULL */
    uint64_t example_size;
};

/* Of the module's own functions, since Rust's standard library is built with other flags. */
struct census {
    struct frame_count frames[2]; /* of those without source lines, and with */
    size_t named;
    size_t with_lines;
    bool is_rust;
    /* Without paths, the standard library's many crates pass for the user's; main tells better. */
    bool main_lacks_lines;
    bool main_omits;
    size_t tolerated_percent;
    struct symd_error damage; /* each has a message if it was found */
    struct symd_error missing_split_file;
};

static bool is_rust_name(const char *name)
{
    const size_t hash_length = strlen("17h0123456789abcdefE");
    size_t length = strcspn(name, ".");
    return starts_with(name, "_R") || (starts_with(name, "_ZN") && length > hash_length &&
                                       starts_with(name + length - hash_length, "17h"));
}

/* The linker adds these, whatever the flags. */
static bool is_glue(const struct unwind_table *table, const struct seen_function *function)
{
    if (strstr(function->name, "@plt") || strcmp(function->name, "_start") == 0)
        return true;
    if (!table)
        return false;
    vector_each(section, &table->file->sections)
        if (starts_with(section->name, ".plt") &&
            function->code.start - section->header.sh_addr < section->header.sh_size)
            return true;
    GElf_Ehdr header;
    return gelf_getehdr(table->file->handle, &header) && header.e_entry &&
           header.e_entry == function->code.start;
}

static void count_function(struct census *census, struct unwind_table *table,
                           const struct seen_function *seen)
{
    const char *name = seen->name, *file = seen->file;
    const struct address_range *function = &seen->code;
    bool is_rust = is_rust_name(seen->linkage_name);
    census->is_rust |= is_rust;
    if (is_glue(table, seen) || origin_is_standard("", file, name))
        return;
    census->named += *name != '\0';
    census->with_lines += *file != '\0';
    const char *after_crate = strstr(name, "::");
    bool is_rust_main = is_rust && after_crate && strcmp(after_crate, "::main") == 0;
    census->main_lacks_lines |= is_rust_main && !*file;
    if (!table)
        return;

    enum frame_pointer verdict = frame_pointer_of_function(table, function->start);
    struct frame_count *count = &census->frames[*file != '\0'];
    count->all += verdict == FRAME_POINTER_KEPT || verdict == FRAME_POINTER_OMITTED;
    count->omitting += verdict == FRAME_POINTER_OMITTED;
    census->main_omits |= is_rust_main && verdict == FRAME_POINTER_OMITTED;
    if (verdict == FRAME_POINTER_OMITTED && *name &&
        function->end - function->start > count->example_size) {
        count->example = name;
        count->example_size = function->end - function->start;
    }
}

static void take_census(struct census *census, struct unwind_table *table,
                        struct symd_module *module)
{
    const struct elf_section *comment = elf_file_section(table->file, ".comment");
    struct bytes makers = comment ? elf_file_stored_bytes(table->file, comment) : (struct bytes){0};
    census->is_rust = makers.size && memmem(makers.data, makers.size, "rustc", strlen("rustc"));

    const range_list *functions = &table->sections[0].functions;
    if (table->sections[1].functions.count > functions->count)
        functions = &table->sections[1].functions;
    size_t stride = functions->count / MOST_FUNCTIONS + 1;
    size_t count = functions->count / stride;
    AUTO_FREE uint64_t *addresses = allocate_zeroed(count, sizeof *addresses);
    AUTO_RESULTS struct symd_results *results = symd_results_new();
    for (size_t i = 0; i < count; i++)
        addresses[i] = functions->items[i * stride].start;
    struct symd_lookup_options options = {.size = sizeof options, .names = SYMD_NAMES_SHORT};
    struct symd_error error;
    if (!symd_lookup(module, addresses, count, &options, results, &error))
        return;
    for (size_t i = 0; i < count; i++) {
        const struct symd_result *result = symd_results_get(results, i);
        struct symd_frame outer = {0};
        if (result->frame_count)
            outer = *symd_result_frame(result, result->frame_count - 1);
        else if (result->reason != SYMD_REASON_STRIPPED)
            continue; /* among named functions, one without a name is the linker's */
        count_function(census, table,
                       &(struct seen_function){outer.function ?: "", outer.linkage_name ?: "",
                                               outer.file ?: "", functions->items[i * stride]});
    }
}

/* A description reads "PATH: WHAT; ADVICE". This leaves WHAT. */
static const char *gist_of(struct symd_error *trouble)
{
    char *start = strstr(trouble->message, ": ");
    char *advice = strrchr(trouble->message, ';');
    if (advice)
        *advice = '\0';
    return start ? start + 2 : trouble->message;
}

static void judge_frame_pointers(struct findings *findings, const struct binary *binary,
                                 const struct census *census, const struct remedies *remedies)
{
    /* Beside code that has lines, code that has none was linked in from a static C library. */
    const struct frame_count *count =
        &census->frames[census->with_lines && !census->main_lacks_lines];
    if (!census->main_omits && count->omitting * 100 <= count->all * census->tolerated_percent)
        return;
    struct finding *finding = findings_add(
        findings, binary->severity, "no_frame_pointers", binary->path, remedies->frame_pointers,
        "no frame pointers in %zu of the %zu functions that were checked%s%.100s, so call chains "
        "from 'perf record -g' skip callers or break off",
        count->omitting, count->all, count->example ? ", such as " : "", count->example ?: "");
    finding_sum_up(finding, HARM_CALLERS, "%s has no frame pointers, so totals are wrong; %s",
                   path_base_name(binary->path), remedies->brief_frame_pointers);
}

static void judge_debug_info(struct findings *findings, const struct binary *binary,
                             struct census *census, const struct remedies *remedies)
{
    const char *path = binary->path, *name = path_base_name(path);
    enum severity severity = binary->severity;
    unsigned holdings = binary->holdings;
    struct finding *finding;
    if (!(holdings &
          (ELF_HOLDS_DWARF | ELF_HOLDS_SYMTAB | ELF_HOLDS_MINI_DEBUG_INFO | ELF_HOLDS_GO_TABLES))) {
        finding = findings_add(findings, severity, "stripped", path, remedies->symbols,
                               "stripped: it has no symbols and no debug information, so most "
                               "frames will be bare addresses");
        finding_sum_up(finding, HARM_NAMES,
                       "%s is stripped, so its frames have no names; pass its debug file too",
                       name);
    } else if (*census->damage.message) {
        findings_add(findings, severity, "damaged_debug_info", path, "copy or build the file again",
                     "%s", gist_of(&census->damage));
    } else if (*census->missing_split_file.message) {
        const char *fix = strstr(census->missing_split_file.message, "its dwz file")
                              ? "add the dwz file with 'symd cache add'"
                              : remedies->split_dwarf;
        findings_add(findings, severity, "split_dwarf_missing", path, fix, "%s",
                     gist_of(&census->missing_split_file));
    } else if (!(holdings & (ELF_HOLDS_DWARF | ELF_HOLDS_GO_TABLES)) || census->main_lacks_lines ||
               (census->named && !census->with_lines)) {
        finding = findings_add(findings, severity, "no_debug_info", path, remedies->debug_info,
                               "no debug information%s, so there will be no source lines, and "
                               "inlined functions will count as their callers",
                               holdings & ELF_HOLDS_DWARF ? " for its own code" : "");
        finding_sum_up(finding, HARM_DETAIL, "%s has no source lines or inlined calls; %s", name,
                       remedies->brief_debug_info);
    }
}

static void judge(struct findings *findings, const struct binary *binary, struct census *census)
{
    const char *path = binary->path;
    const struct remedies *remedies = is_toolchain_path(path) ? &for_toolchain
                                      : is_system_path(path)  ? &for_system
                                      : census->is_rust       ? &for_rust
                                                              : &for_c;
    judge_debug_info(findings, binary, census, remedies);
    if (!binary->has_build_id)
        finding_sum_up(
            findings_add(findings, binary->severity, "no_build_id", path, remedies->build_id,
                         "no build-id, so once it is rebuilt or moved, nothing can match it to a "
                         "recording"),
            HARM_LATER, "%s has no build-id, so a rebuild loses these names; run 'symd pack' first",
            path_base_name(path));
    if (binary->needs_frame_pointers)
        judge_frame_pointers(findings, binary, census, remedies);
}

struct binary binary_of_module(const char *path, struct symd_module *module)
{
    return (struct binary){path, module_holdings(module),
                           .has_build_id = symd_module_info(module)->build_id != NULL};
}

void examine_binary(struct findings *findings, const struct binary *binary,
                    struct symd_module *module)
{
    struct census census = {.tolerated_percent = TOLERATED_PERCENT};
    if (!module_find_trouble(module, TROUBLE_DWARF, &census.damage))
        module_find_trouble(module, TROUBLE_SYMBOLS, &census.damage);
    module_find_trouble(module, TROUBLE_MISSING_SPLIT_FILE, &census.missing_split_file);
    if (binary->table)
        take_census(&census, binary->table, module);
    judge(findings, binary, &census);
}

void examine_sampled(struct findings *findings, const struct binary *binary,
                     const seen_functions *sampled)
{
    struct census census = {.tolerated_percent = TOLERATED_SAMPLED_PERCENT};
    vector_each(function, sampled)
        count_function(&census, binary->table, function);
    judge(findings, binary, &census);
}

bool examine_file(struct findings *findings, struct symd_symbolizer *symbolizer, const char *path,
                  struct symd_error *error)
{
    AUTO_MODULE struct symd_module *module = symd_module_open(symbolizer, path, error);
    if (!module)
        return false;
    const struct debug_files *files = module_files(module);
    const struct elf_file *code = files ? files->executable : NULL;
    bool is_linked = code && code->type != ET_REL;
    AUTO_UNWIND_TABLE struct unwind_table *table =
        is_linked ? unwind_table_open(elf_file_open(code->path, NULL)) : NULL;
    if (table && files->dwarf)
        unwind_table_add_debug_frame(table, files->dwarf);
    /* A kernel with these tables walks its own stacks by them. */
    bool needs_frame_pointers = !code || !elf_file_section(code, ".orc_unwind");
    struct binary binary = binary_of_module(path, module);
    binary.table = table;
    binary.needs_frame_pointers = needs_frame_pointers;
    examine_binary(findings, &binary, module);
    if (needs_frame_pointers &&
        (!table || !(table->sections[0].functions.count + table->sections[1].functions.count)))
        findings_add(findings, SEVERITY_NOTE, "frame_pointers_unknown", path,
                     "record it with 'perf record -g', and run 'symd doctor' on the recording",
                     "frame pointers were not checked, which takes a linked x86-64 or AArch64 file "
                     "with its code and unwind tables");
    return true;
}
