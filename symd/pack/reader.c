#include "symd/pack/reader.h"

#include "symd/base/crc32c.h"
#include "symd/base/file.h"
#include "symd/base/scratch.h"
#include "symd/base/spool.h"

struct packed_module {
    const struct manifest_line *line;
    UT_hash_handle hh;
    char identity[];
};

/* Only what the recording itself says goes in, since every release must come to the same. */
static void put_identity(struct text *line, const char *path, const char *build_id,
                         const struct identity *numbers, uint64_t recording)
{
    manifest_put_string(line, "path", path);
    manifest_put_string(line, "build-id", build_id);
    manifest_put_number(line, "recording", recording);
    manifest_put_number(line, "device", numbers->device);
    manifest_put_number(line, "inode", numbers->inode);
    manifest_put_number(line, "generation", numbers->generation);
    manifest_put_number(line, "base", numbers->base);
}

void pack_put_identity(struct text *line, const struct profile *profile,
                       const struct identity *identity)
{
    put_identity(line, profile_string(profile, identity->path),
                 build_id_format(&identity->build_id).hex, identity,
                 identity->build_id.size ? 0 : identity->recording + 1);
}

static const struct manifest_line *find_module(const struct pack *pack, const char *identity)
{
    struct packed_module *module;
    HASH_FIND_STR(pack->modules, identity, module);
    return module ? module->line : NULL;
}

static bool list_module(struct pack *pack, const struct manifest_line *line)
{
    struct identity numbers = {.base = manifest_number(line, "base"),
                               .device = manifest_number(line, "device"),
                               .inode = manifest_number(line, "inode"),
                               .generation = manifest_number(line, "generation")};
    AUTO_TEXT struct text identity = {0};
    put_identity(&identity, manifest_string(line, "path"), manifest_string(line, "build-id"),
                 &numbers, manifest_number(line, "recording"));
    if (!identity.length || !text_terminated(&identity) || find_module(pack, identity.data))
        return !identity.failed;
    struct packed_module *module = calloc(1, sizeof *module + identity.length + 1);
    if (!module)
        return false;
    module->line = line;
    memcpy(module->identity, identity.data, identity.length);
    HASH_ADD_STR(pack->modules, identity, module);
    if (HASH_WAS_ADDED(module))
        return true;
    free(module);
    return false;
}

static struct pack_file *find_file(const struct pack *pack, const char *name)
{
    struct pack_file *file;
    HASH_FIND_STR(pack->files_by_name, name, file);
    return file;
}

static bool list_lines(struct pack *pack)
{
    vector_each(line, &pack->manifest.lines)
        if ((manifest_is(line, "file") && !vector_push(&pack->files, {line, .descriptor = -1})) ||
            (manifest_is(line, "recording") && !vector_push(&pack->recordings, line)) ||
            (manifest_is(line, "module") && !list_module(pack, line)))
            return false;
    vector_each(file, &pack->files) {
        const char *name = manifest_string(file->line, "name");
        if (!*name || find_file(pack, name))
            continue;
        HASH_ADD_KEYPTR(hh, pack->files_by_name, name, strlen(name), file);
        if (!HASH_WAS_ADDED(file))
            return false;
    }
    return true;
}

static bool read_manifest(struct pack *pack, struct symd_member *member, struct symd_error *error)
{
    struct text *text = &pack->manifest.text;
    for (ptrdiff_t count = 1; count > 0; text->length += (size_t)count) {
        if (text->length > LONGEST_MANIFEST)
            return fail(error, SYMD_ERROR_LIMIT, "%s: is over 64 MiB, the limit for a manifest",
                        member->name);
        char *room = text_reserve(text, MEMBER_BLOCK_SIZE);
        if (!room)
            return fail_memory(error);
        if ((count = symd_member_read(member, room, MEMBER_BLOCK_SIZE, error)) < 0)
            return false;
    }
    return manifest_parse(&pack->manifest, pack->name, error) &&
           (list_lines(pack) || fail_memory(error));
}

struct pack *pack_begin(struct symd_member *manifest, struct symd_error *error)
{
    struct pack *pack = calloc(1, sizeof *pack);
    if (!pack) {
        (void)fail_memory(error);
        return NULL;
    }
    pack->spool = -1;
    pack->name = strdup(manifest->parent ? manifest->parent->name : manifest->name);
    pack->folder =
        strndup(manifest->path, (size_t)(path_base_name(manifest->path) - manifest->path));
    if (pack->name && pack->folder ? read_manifest(pack, manifest, error) : fail_memory(error))
        return pack;
    pack_free(pack);
    return NULL;
}

struct pack_file *pack_file_of(const struct pack *pack, const struct symd_member *member)
{
    return starts_with(member->path, pack->folder)
               ? find_file(pack, member->path + strlen(pack->folder))
               : NULL;
}

static bool fail_damaged(const struct pack *pack, const char *name, const char *flaw,
                         struct symd_error *error)
{
    return fail(error, SYMD_ERROR_DAMAGED,
                "%s: the pack is damaged or cut short: %s %s; copy or make it again", pack->name,
                name, flaw);
}

bool pack_take_file(struct pack *pack, struct pack_file *file, struct symd_member *member,
                    struct symd_error *error)
{
    const char *name = manifest_string(file->line, "name");
    if (file->has_arrived)
        return fail_damaged(pack, name, "is there twice", error);
    int *descriptor = manifest_number(file->line, "recording") ? &file->descriptor : &pack->spool;
    if (*descriptor < 0 && (*descriptor = scratch_file_open(error)) < 0)
        return false;
    int64_t offset = spool_next(*descriptor);
    uint64_t size = 0;
    uint8_t block[MEMBER_BLOCK_SIZE];
    ptrdiff_t count;
    for (; (count = symd_member_read(member, block, sizeof block, error)) > 0;
         size += (size_t)count)
        if (offset < 0 || !file_write_all(*descriptor, block, (size_t)count))
            return scratch_file_fail(error);
    if (count < 0)
        return error->status == SYMD_ERROR_DAMAGED &&
               fail_damaged(pack, name, "cannot be unpacked", error);
    file->offset = (uint64_t)offset;
    file->has_arrived = true;
    return size == manifest_number(file->line, "size") ||
           fail_damaged(pack, name, "fails its checksum", error);
}

static bool check_file(const struct pack *pack, struct pack_file *file, struct symd_error *error)
{
    const char *name = manifest_string(file->line, "name");
    uint64_t size = manifest_number(file->line, "size");
    CLEANUP(file_unmap) struct bytes own = {0};
    if (!file->has_arrived)
        return fail_damaged(pack, name, "is missing", error);
    if (file->descriptor < 0 && size)
        file->contents = (struct bytes){pack->spooled.data + file->offset, size};
    else if (!map_part(file->descriptor, 0, size, &own))
        return scratch_file_fail(error);
    return crc32c(own.data ?: file->contents.data, size) == manifest_number(file->line, "crc32c") ||
           fail_damaged(pack, name, "fails its checksum", error);
}

bool pack_finish(struct pack *pack, struct symd_error *error)
{
    if (!spool_map(pack->spool, &pack->spooled))
        return scratch_file_fail(error);
    vector_each(file, &pack->files)
        if (!check_file(pack, file, error))
            return false;
    return true;
}

bool pack_open_recording(struct pack *pack, size_t index, struct input_files *files,
                         struct symd_error *error)
{
    const struct manifest_line *line = pack->recordings.items[index];
    files->name = pack->name;
    files->is_cut = manifest_number(line, "cut");
    vector_each(file, &pack->files) {
        int descriptor = file->descriptor;
        if (descriptor < 0 || manifest_number(file->line, "recording") != index + 1)
            continue;
        file->descriptor = -1;
        if (!input_files_add(files, descriptor, error))
            return false;
    }
    files->written = (int64_t)min_u64(manifest_number(line, "written"), INT64_MAX / 2);
    return files->size || fail_damaged(pack, "its recording", "is missing", error);
}

void pack_free(struct pack *pack)
{
    HASH_CLEAR(hh, pack->files_by_name);
    HASH_RELEASE_ALL(pack->modules, free);
    vector_each(file, &pack->files)
        close_descriptor(&file->descriptor);
    vector_free(&pack->files);
    vector_free(&pack->recordings);
    file_unmap(&pack->spooled);
    close_descriptor(&pack->spool);
    manifest_free(&pack->manifest);
    free(pack->folder);
    free(pack->name);
    free(pack);
}

const struct manifest_line *pack_find_module(const struct pack *pack, struct profile *profile,
                                             const struct identity *identity)
{
    struct identity within = *identity;
    within.recording -= pack->first_recording;
    AUTO_TEXT struct text key = {0};
    pack_put_identity(&key, profile, &within);
    const char *text = text_terminated(&key);
    profile->failed |= key.failed;
    return text && identity->kind != IMAGE_KERNEL_SYMBOL ? find_module(pack, text) : NULL;
}

const struct pack_file *pack_find_file(const struct pack *pack, const struct manifest_line *line,
                                       const char *key)
{
    return line ? find_file(pack, manifest_string(line, key)) : NULL;
}
