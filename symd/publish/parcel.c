#include "symd/publish/parcel.h"

#include "symd/core/indexing.h"
#include "symd/pack/tar.h"
#include "symd/protocol/words.h"
#include "symd/publish/sources.h"

/* Each file is in a folder of its own, since a program and its debug file share a name. */
static bool add_file(struct parcel *parcel, const char *name, struct bytes contents)
{
    vector_each(file, &parcel->files)
        if (bytes_equal(file->contents, contents))
            return true;
    struct parcel_file file = {string_format("%zu/%s", parcel->files.count, name), contents,
                               digest_of(contents), false};
    if (file.name && vector_push(&parcel->files, file))
        return true;
    free(file.name);
    return false;
}

static bool add_split_file(void *parcel, const struct split_file *file)
{
    return add_file(parcel, file->is_package ? "package.dwp" : store_split_name(file->id).text,
                    file->catalog.sections.elf->image);
}

/* A program's own name, rather than its debug file's. */
static const char *choose_title(const struct parcel *parcel, const struct arrival *arrivals,
                                size_t count)
{
    const struct elf_file *program = parcel->build.executable;
    for (size_t i = 0; program && i < count; i++)
        if (arrivals[i].path && strcmp(arrivals[i].path, program->path) == 0)
            return arrivals[i].name;
    return arrivals->name;
}

static bool add_main_files(struct parcel *parcel)
{
    const struct debug_files *build = &parcel->build;
    const struct elf_file *debuginfo = debug_files_debuginfo(build);
    const struct elf_file *files[] = {build->executable, debuginfo,
                                      build->executable || debuginfo ? NULL : build->named};
    const char *name = *parcel->title ? parcel->title : UNNAMED_FILE;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && !add_file(parcel, name, files[i]->image))
            return false;
    return !build->supplement || add_file(parcel, "shared.dwz", build->supplement->image);
}

/* Only decoding tells which split files there are. A skeleton unit needs .debug_addr. */
static bool add_what_dwarf_names(struct parcel *parcel, bool has_sources, struct symd_error *error)
{
    struct debug_files *build = &parcel->build;
    const struct symd_options *options = build->search->options;
    struct notifier notifier = NOTIFIER_OF(options);
    if (!build->dwarf || is_supplement(build->dwarf) ||
        (!has_sources && !elf_file_section(build->dwarf, ".debug_addr")))
        return true;
    struct decoder_inputs inputs = decoder_inputs_of(build, options->threads);
    if (!(parcel->decoder = decoder_new(&inputs)) ||
        !decoder_each_split_file(parcel->decoder, add_split_file, parcel))
        return fail_memory(error);
    if (has_sources &&
        !sources_collect(parcel->decoder, build->dwarf, &notifier, &parcel->sources, error))
        return false;
    struct bytes sources = {(const uint8_t *)parcel->sources.data, parcel->sources.length};
    return !sources.size || add_file(parcel, "sources", sources) || fail_memory(error);
}

bool parcel_make(struct parcel *parcel, struct search *search, const struct arrival *arrivals,
                 size_t count, bool has_sources, struct symd_error *error)
{
    struct elf_file *named = arrivals->path ? elf_file_open(arrivals->path, error) : NULL;
    debug_files_init(&parcel->build, search, named, &arrivals->id);
    if ((arrivals->path && !named) || !debug_files_locate(&parcel->build, error))
        return false;
    parcel->title = choose_title(parcel, arrivals, count);
    return add_main_files(parcel) ? add_what_dwarf_names(parcel, has_sources, error)
                                  : fail_memory(error);
}

bool parcel_write(const struct parcel *parcel, int descriptor, struct symd_error *error)
{
    CLEANUP(tar_free)
    struct tar_writer tar = {descriptor, "the upload",
                             .threads = parcel->build.search->options->threads, .is_hasty = true};
    vector_each(file, &parcel->files)
        if (file->is_wanted && !tar_add(&tar, file->name, file->contents, error))
            return false;
    /* A linker may have rewritten a file meanwhile. Without its end, the server drops the upload.
     */
    if (!debug_files_are_intact((struct debug_files *)&parcel->build))
        return fail(error, SYMD_ERROR_IO, "%s: changed while it was being sent; publish it again",
                    parcel->title);
    return !tar.stream || tar_finish(&tar, error);
}

void parcel_free(struct parcel *parcel)
{
    vector_each(file, &parcel->files)
        free(file->name);
    vector_free(&parcel->files);
    text_free(&parcel->sources);
    decoder_free(parcel->decoder);
    debug_files_free(&parcel->build);
}
