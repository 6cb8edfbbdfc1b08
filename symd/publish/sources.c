#include "symd/publish/sources.h"

#include "symd/base/crc32c.h"
#include "symd/base/hash.h"
#include "symd/base/scan.h"
#include "symd/base/size.h"
#include "symd/source/origin.h"

#define HEADER SOURCES_MAGIC "1 "
#define END "end "

enum {
    LARGEST_BUNDLE = 1 << 30
};

/* Debuggers ask for the path as it is recorded, or with some of its dots resolved. */
static const char *plain_path(struct text *plain, const char *path)
{
    plain->length = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && starts_with(path, "..")) {
            while (plain->length && plain->data[--plain->length] != '/')
                continue;
        } else if (length != 1 || *path != '.') {
            text_char(plain, '/');
            text_append(plain, path, length);
        }
    }
    return text_terminated(plain);
}

struct collection {
    struct id_map seen; /* the addresses of paths, which each unit has its own of */
    struct interner paths;
    struct chain chain;
};

static void collection_free(struct collection *collection)
{
    id_map_free(&collection->seen);
    interner_free(&collection->paths);
    chain_free(&collection->chain);
}

static bool note_path(struct collection *collection, const char *path)
{
    uint32_t *slot = id_map_slot(&collection->seen, (uintptr_t)path);
    if (slot && *slot == NO_ID)
        *slot = intern(&collection->paths, path, strlen(path) + 1);
    return slot && *slot != NO_ID;
}

/* Those that code came from. */
static bool list_paths(struct collection *collection, struct decoder *decoder)
{
    decoder_decode_all(decoder);
    vector_each(region, &decoder->layout.regions) {
        for (uint64_t at = region->start, end; region->is_code && at < region->end; at = end) {
            end = region->end;
            if (!decoder_find(decoder, at, &collection->chain, &end))
                return false;
            vector_each(frame, &collection->chain.frames)
                if (frame->file && frame->line && !note_path(collection, frame->file))
                    return false;
        }
    }
    return true;
}

static bool is_own(const char *path)
{
    return origin_of_path(path).kind == ORIGIN_LOCAL && !origin_is_standard("", path, "") &&
           !origin_is_system("", path) && !strpbrk(path, "\r\n");
}

bool sources_collect(struct decoder *decoder, const struct elf_file *program,
                     const struct notifier *notifier, struct text *bundle, struct symd_error *error)
{
    CLEANUP(collection_free) struct collection collection = {0};
    AUTO_TEXT struct text plain = {0};
    if (!list_paths(&collection, decoder))
        return fail_memory(error);
    text_format(bundle, HEADER "%s\n", build_id_format(&program->build_id).hex);
    size_t empty = bundle->length;
    const char *absent = NULL, *newer = NULL;
    for (size_t at = 0; at < collection.paths.bytes.count;) {
        const char *path = (const char *)collection.paths.bytes.items + at;
        at += strlen(path) + 1;
        CLEANUP(file_unmap) struct bytes contents = {0};
        if (!is_own(path))
            continue;
        if (!file_map(path, &contents, NULL)) {
            absent = path;
            continue;
        }
        if (bundle->length + contents.size > LARGEST_BUNDLE)
            return fail(error, SYMD_ERROR_LIMIT,
                        "%s: its sources take over %s; leave out --sources", program->path,
                        size_format(LARGEST_BUNDLE).text);
        if (program->stamp.inode && file_stamp_of_path(path).modified > program->stamp.modified)
            newer = path;
        text_format(bundle, "%zu %s\n", contents.size, plain_path(&plain, path) ?: "");
        text_append(bundle, contents.data, contents.size);
    }
    if (absent)
        notify_warning(notifier, "%s: sources such as %s are not here; publish where it was built",
                       program->path, absent);
    else if (bundle->length == empty)
        notify_warning(notifier, "%s: names no source file of its own", program->path);
    if (newer)
        notify_warning(notifier, "%s: is newer than %s, so its lines may not match", newer,
                       program->path);
    if (bundle->length == empty)
        bundle->length = 0;
    else
        text_format(bundle, END "%08x\n", crc32c(bundle->data, bundle->length));
    return (!bundle->failed && !plain.failed) || fail_memory(error);
}

static struct build_id scan_header(struct cursor *rest)
{
    struct build_id_text text = {0};
    struct cursor line = scan_line(rest);
    if (scan_literal(&line, HEADER) && cursor_left(&line) < sizeof text.hex)
        cursor_copy(&line, text.hex, cursor_left(&line));
    return build_id_parse(text.hex);
}

/* Leaves the cursor where it is unless a whole file follows. */
static bool scan_file(struct cursor *rest, struct bytes *path, struct bytes *contents)
{
    struct cursor ahead = *rest, line = scan_line(&ahead);
    uint64_t size;
    if (!scan_number(&line, 10, &size) || !scan_char(&line, ' ') || size > cursor_left(&ahead))
        return false;
    *path = scan_rest(&line);
    *contents = (struct bytes){ahead.at, size};
    cursor_skip(&ahead, size);
    *rest = ahead;
    return true;
}

struct build_id sources_build_id(struct bytes bundle)
{
    struct cursor rest = cursor_at(bundle, 0, false);
    struct build_id id = scan_header(&rest);
    for (struct bytes path, contents; scan_file(&rest, &path, &contents);)
        continue;
    uint32_t checksum = crc32c(bundle.data, bundle.size - cursor_left(&rest));
    uint64_t stated;
    bool is_whole = scan_literal(&rest, END) && scan_number(&rest, 16, &stated) &&
                    stated == checksum && scan_char(&rest, '\n') && !cursor_left(&rest);
    return is_whole ? id : (struct build_id){0};
}

bool sources_check_file(const char *path, const struct build_id *id, struct symd_error *error)
{
    CLEANUP(file_unmap) struct bytes bundle = {0};
    if (!file_map(path, &bundle, error))
        return false;
    struct build_id found = sources_build_id(bundle);
    return build_id_equal(&found, id) ||
           fail(error, SYMD_ERROR_DAMAGED,
                "the sources are not the whole of those of %s; run 'symd publish --sources' again",
                build_id_format(id).hex);
}

bool sources_find(struct bytes bundle, const char *path, struct bytes *contents)
{
    AUTO_TEXT struct text plain = {0};
    struct cursor rest = cursor_at(bundle, 0, false);
    if (!scan_header(&rest).size || !plain_path(&plain, path))
        return false;
    for (struct bytes name; scan_file(&rest, &name, contents);)
        if (bytes_equal(name, (struct bytes){(const uint8_t *)plain.data, plain.length}))
            return true;
    return false;
}
