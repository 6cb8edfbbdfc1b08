#include "symd/cli/common/process_options.h"

#include "symd/base/file.h"
#include "symd/base/scan.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/line_reader.h"

#include <fcntl.h>

enum {
    LARGEST_MAPS = 64 << 20
};

bool base_option_parse(const char *command, const char *value, uint64_t *base)
{
    struct cursor text = cursor_at((struct bytes){(const uint8_t *)value, strlen(value)}, 0, false);
    if (!scan_literal(&text, "0x"))
        scan_literal(&text, "0X");
    if (scan_number(&text, 16, base) && !cursor_left(&text))
        return true;
    console_usage_error(command, "--base needs a hexadecimal address, not '%s'", value);
    return false;
}

bool maps_option_read(const char *path, struct maps *maps)
{
    struct symd_error error;
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set_from_errno(&error, "read", path);
        console_message("%s", error.message);
        return false;
    }
    CLEANUP(line_reader_free) struct line_reader reader = {.descriptor = descriptor};
    AUTO_TEXT struct text text = {0};
    while (text.length <= LARGEST_MAPS && line_reader_wait(&reader))
        for (const char *line; (line = line_reader_next(&reader));)
            text_format(&text, "%s\n", line);
    if (text.failed || !maps_parse(maps, (struct bytes){(uint8_t *)text.data, text.length}))
        console_out_of_memory();
    bool is_sound = text.length <= LARGEST_MAPS && maps->entries.count;
    if (!is_sound && !reader.failed)
        console_message("%s: %s; give a copy of /proc/PID/maps", path,
                        maps->entries.count ? "is larger than the limit of 64 MiB"
                                            : "lists no mappings");
    return is_sound && !reader.failed;
}
