#include "symd/import/receipt.h"

#include "cache/inventory.h"
#include "symd/archive/member.h"
#include "symd/archive/packing.h"
#include "symd/base/file.h"
#include "symd/base/hash.h"
#include "symd/core/symbolizer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first line goes on with `other_files`. Then come lines of "KINDS BUILD-ID", and "end". */
#define HEADING "symd receipt 1: "

static char *receipt_path(const struct store *store, const char *input)
{
    struct symd_error error;
    struct stat status;
    uint8_t start[MEMBER_START_SIZE];
    /* Opening a pipe, even without reading, could end its writer. */
    if (!store->directory || stat(input, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    AUTO_CLOSE int descriptor = file_open_regular(input, &error);
    ptrdiff_t size = descriptor < 0 ? 0 : file_read_some(descriptor, start, sizeof start);
    if (size <= 0 || packing_of((struct bytes){start, (size_t)size}) == PACKING_NONE)
        return NULL;
    const uint64_t identity[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    return string_format("%s/receipts/%016" PRIx64, store->directory,
                         hash_bytes(identity, sizeof identity));
}

static unsigned stored_kinds(const struct receipt *receipt, const char *build_id)
{
    struct build_id id = build_id_parse(build_id);
    struct store_entry entry;
    return id.size && store_read_entry(&receipt->symbolizer->store, &id, &entry) ? entry.kinds : 0;
}

static bool still_holds(struct receipt *receipt, FILE *file)
{
    char line[256];
    if (!fgets(line, sizeof line, file) || !starts_with(line, HEADING))
        return false;
    receipt->other_files = strtoul(line + strlen(HEADING), NULL, 10);
    while (fgets(line, sizeof line, file)) {
        char *id;
        line[strcspn(line, "\n")] = '\0';
        unsigned long kinds = strtoul(line, &id, 10);
        if (*id != ' ' || (kinds & ~stored_kinds(receipt, id + 1)))
            return strcmp(line, "end") == 0;
        struct build_id build = build_id_parse(id + 1);
        if (!vector_push(&receipt->ids, build))
            return false;
    }
    return false;
}

struct receipt receipt_find(struct symd_symbolizer *symbolizer, const char *input)
{
    struct receipt receipt = {symbolizer, receipt_path(&symbolizer->store, input), .holds = false};
    FILE *file = receipt.path ? fopen(receipt.path, "re") : NULL;
    if (file) {
        receipt.holds = still_holds(&receipt, file);
        fclose(file);
    }
    if (!receipt.holds)
        receipt.other_files = receipt.ids.count = 0;
    return receipt;
}

void receipt_add_build(struct receipt *receipt, const char *build_id)
{
    text_format(&receipt->builds, "%u %s\n", stored_kinds(receipt, build_id), build_id);
    struct build_id id = build_id_parse(build_id);
    receipt->builds.failed |= !receipt->holds && !vector_push(&receipt->ids, id);
}

void receipt_write(struct receipt *receipt)
{
    if (!receipt->path || !receipt->builds.length || !text_terminated(&receipt->builds))
        return;
    AUTO_FREE char *folder = string_format("%s/receipts", receipt->symbolizer->store.directory);
    if (folder)
        mkdir(folder, 0777);
    /* One that is cut short lacks its last line, so it needs no temporary name. */
    AUTO_CLOSE int file = open(receipt->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file >= 0)
        dprintf(file, HEADING "%zu\n%send\n", receipt->other_files, receipt->builds.data);
}

void receipt_free(struct receipt *receipt)
{
    free(receipt->path);
    text_free(&receipt->builds);
    vector_free(&receipt->ids);
}
