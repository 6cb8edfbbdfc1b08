#include "symd/perf/pack.h"

#include "symd/archive/member.h"
#include "symd/base/crc32c.h"
#include "symd/base/file.h"
#include "symd/base/scratch.h"
#include "symd/base/spool.h"
#include "symd/perf/reader.h"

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
    if (!manifest_parse(&pack->manifest, pack->name, error))
        return false;
    vector_each(line, &pack->manifest.lines)
        if (manifest_is(line, "file") && !vector_push(&pack->files, {line, .descriptor = -1}))
            return fail_memory(error);
    return true;
}

struct pack *pack_begin(struct session *session, struct symd_member *manifest,
                        struct symd_error *error)
{
    struct pack *pack = calloc(1, sizeof *pack);
    if (!pack || !vector_push(&session->packs, pack)) {
        free(pack);
        (void)fail_memory(error);
        return NULL;
    }
    pack->spool = -1;
    pack->name = strdup(manifest->parent ? manifest->parent->name : manifest->name);
    pack->folder =
        strndup(manifest->path, (size_t)(path_base_name(manifest->path) - manifest->path));
    bool is_read =
        pack->name && pack->folder ? read_manifest(pack, manifest, error) : fail_memory(error);
    return is_read ? pack : NULL;
}

static struct pack_file *find_file(const struct pack *pack, const char *name)
{
    vector_each(file, &pack->files)
        if (*name && strcmp(manifest_string(file->line, "name"), name) == 0)
            return file;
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
    if (file->is_sound)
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
    if (!map_part(*descriptor, (uint64_t)offset, size, &file->contents))
        return scratch_file_fail(error);
    file->is_sound = size == manifest_number(file->line, "size") &&
                     crc32c(file->contents.data, size) == manifest_number(file->line, "crc32c");
    if (file->descriptor >= 0)
        file_unmap(&file->contents);
    return file->is_sound || fail_damaged(pack, name, "fails its checksum", error);
}

static bool read_one(struct session *session, struct pack *pack, const struct manifest_line *line,
                     struct symd_error *error)
{
    AUTO_SOURCE struct input_files source = {.name = pack->name,
                                             .is_cut = manifest_number(line, "cut")};
    pack->recording_count++;
    vector_each(file, &pack->files) {
        int descriptor = file->descriptor;
        if (manifest_number(file->line, "recording") != pack->recording_count)
            continue;
        file->descriptor = -1;
        if (!source_add_file(&source, descriptor, error))
            return false;
    }
    if (source.form == FORM_NONE)
        return fail_damaged(pack, "its recording", "is missing", error);
    source.written = (int64_t)min_u64(manifest_number(line, "written"), INT64_MAX / 2);
    return read_recording(session, &source, error);
}

bool pack_read_recordings(struct session *session, struct pack *pack, struct symd_error *error)
{
    vector_each(file, &pack->files)
        if (!file->is_sound)
            return fail_damaged(pack, manifest_string(file->line, "name"), "is missing", error);
    pack->first_recording = session->recordings.count;
    vector_each(line, &pack->manifest.lines)
        if (manifest_is(line, "recording") && !read_one(session, pack, line, error))
            return false;
    return true;
}

void pack_free(struct pack *pack)
{
    vector_each(file, &pack->files) {
        file_unmap(&file->contents);
        close_descriptor(&file->descriptor);
    }
    vector_free(&pack->files);
    close_descriptor(&pack->spool);
    manifest_free(&pack->manifest);
    free(pack->folder);
    free(pack->name);
    free(pack);
}

const struct pack *pack_of_recording(const struct session *session, size_t recording)
{
    vector_each(pack, &session->packs)
        if (recording - (*pack)->first_recording < (*pack)->recording_count)
            return *pack;
    return NULL;
}

/* Only what the recording itself says goes in, since every release must come to the same. */
void pack_put_identity(struct text *lines, const struct profile *profile, const struct image *image)
{
    manifest_put_string(lines, "path", profile_string(profile, image->path));
    manifest_put_string(lines, "build-id", build_id_format(&image->build_id).hex);
    manifest_put_number(lines, "recording", image->build_id.size ? 0 : image->recording + 1);
    manifest_put_number(lines, "device", image->device);
    manifest_put_number(lines, "inode", image->inode);
    manifest_put_number(lines, "generation", image->generation);
    manifest_put_number(lines, "base", image->base);
}

struct packed_module pack_find_module(const struct session *session, const struct image *image)
{
    const struct pack *pack = pack_of_recording(session, image->recording);
    if (!pack || image->kind == IMAGE_KERNEL_SYMBOL)
        return (struct packed_module){0};
    const char *path = profile_string(&session->profile, image->path);
    struct build_id_text id = build_id_format(&image->build_id);
    uint64_t recording = image->build_id.size ? 0 : image->recording - pack->first_recording + 1;
    vector_each(line, &pack->manifest.lines)
        if (manifest_is(line, "module") && strcmp(manifest_string(line, "path"), path) == 0 &&
            strcmp(manifest_string(line, "build-id"), id.hex) == 0 &&
            manifest_number(line, "recording") == recording &&
            manifest_number(line, "device") == image->device &&
            manifest_number(line, "inode") == image->inode &&
            manifest_number(line, "generation") == image->generation &&
            manifest_number(line, "base") == image->base)
            return (struct packed_module){pack, line};
    return (struct packed_module){0};
}

const struct pack_file *packed_module_file(struct packed_module module, const char *key)
{
    return module.line ? find_file(module.pack, manifest_string(module.line, key)) : NULL;
}
