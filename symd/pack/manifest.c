#include "symd/pack/manifest.h"

#include "symd/base/crc32c.h"

#include <inttypes.h>
#include <stdio.h>

#define ENDING "end crc32c=%" PRIu32 "\n"

bool is_manifest(struct bytes start)
{
    return start.size > strlen(MANIFEST_MAGIC) && bytes_start_with(start, MANIFEST_MAGIC);
}

/* The last line has the checksum of all before it. Cuts that line off. */
static bool unseal(struct text *text)
{
    const char *newline = text->length ? memrchr(text->data, '\n', text->length - 1) : NULL;
    if (!newline || strlen(text->data) != text->length)
        return false;
    size_t length = (size_t)(newline + 1 - text->data);
    char ending[32];
    snprintf(ending, sizeof ending, ENDING, crc32c(text->data, length));
    bool is_sound = strcmp(text->data + length, ending) == 0;
    text->data[length] = '\0';
    return is_sound;
}

/* Moves a word down to `*to`, with its escapes undone and a NUL. Returns the byte that ended it. */
static char take_word(char **from, char **to, const char *stops)
{
    char *at = *from;
    while (!strchr(stops, *at)) {
        int high = *at == '%' ? hex_digit_value(at[1]) : -1;
        int low = high < 0 ? -1 : hex_digit_value(at[2]);
        bool is_escape = low >= 0 && (high || low);
        *(*to)++ = (char)(is_escape ? high << 4 | low : *at);
        at += is_escape ? 3 : 1;
    }
    char stop = *at;
    *(*to)++ = '\0';
    *from = at + (stop != '\0');
    return stop;
}

static bool parse_line(char **from, struct manifest_line *line)
{
    char *to = *from;
    line->kind = to;
    char stop = take_word(from, &to, " \n");
    line->fields = to;
    for (; stop == ' '; line->field_count++) {
        if (take_word(from, &to, "= \n") != '=')
            return false;
        stop = take_word(from, &to, " \n");
    }
    return true;
}

bool manifest_parse(struct manifest *manifest, const char *name, struct symd_error *error)
{
    if (!text_terminated(&manifest->text))
        return fail_memory(error);
    char *at = manifest->text.data;
    unsigned long version =
        starts_with(at, MANIFEST_MAGIC) ? strtoul(at + strlen(MANIFEST_MAGIC), &at, 10) : 0;
    if (version > PACK_VERSION)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: is a pack of version %lu, and this symd reads up to %d; use a newer symd",
                    name, version, PACK_VERSION);
    bool is_sound = version && *at++ == '\n' && unseal(&manifest->text);
    while (is_sound && *at) {
        struct manifest_line line = {0};
        is_sound = parse_line(&at, &line);
        if (!vector_push(&manifest->lines, line))
            return fail_memory(error);
    }
    return is_sound ||
           fail(error, SYMD_ERROR_DAMAGED,
                "%s: the pack's manifest is damaged; copy or make the pack again", name);
}

void manifest_free(struct manifest *manifest)
{
    text_free(&manifest->text);
    vector_free(&manifest->lines);
}

const char *manifest_string(const struct manifest_line *line, const char *key)
{
    const char *at = line->fields;
    for (size_t i = 0; i < line->field_count; i++) {
        const char *value = at + strlen(at) + 1;
        if (strcmp(at, key) == 0)
            return value;
        at = value + strlen(value) + 1;
    }
    return "";
}

uint64_t manifest_number(const struct manifest_line *line, const char *key)
{
    return strtoull(manifest_string(line, key), NULL, 10);
}

void manifest_put_line(struct text *lines, const char *kind)
{
    text_format(lines, "\n%s", kind);
}

void manifest_put_string(struct text *lines, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    text_format(lines, " %s=", key);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at <= ' ' || *at > '~' || *at == '%')
            text_format(lines, "%%%02x", *at);
        else
            text_char(lines, (char)*at);
    }
}

void manifest_put_number(struct text *lines, const char *key, uint64_t value)
{
    if (value)
        text_format(lines, " %s=%" PRIu64, key, value);
}

void manifest_seal(struct text *whole, const struct text *lines)
{
    text_format(whole, MANIFEST_MAGIC "%d", PACK_VERSION);
    text_append(whole, lines->data, lines->length);
    text_char(whole, '\n');
    whole->failed |= lines->failed;
    if (!whole->failed)
        text_format(whole, ENDING, crc32c(whole->data, whole->length));
}
