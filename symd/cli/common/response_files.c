#include "symd/cli/common/response_files.h"

#include "symd/base/file.h"
#include "symd/cli/common/console.h"

#include <ctype.h>
#include <fcntl.h>

/* Both are far above real use; they stop a file that names itself, and @/dev/zero. */
enum {
    MOST_FILES = 2000,
    LARGEST_FILE = 64 << 20
};

struct expansion {
    struct arguments *arguments;
    unsigned file_count;
};

static bool add_word(struct expansion *expansion, char *word);

/* Words are split at white space, which quotes of either kind and a backslash can escape. */
static bool read_word(struct cursor *cursor, struct text *word)
{
    bool started = false;
    char quote = 0;
    word->length = 0;
    while (cursor_left(cursor)) {
        char c = (char)cursor_u8(cursor);
        if (!quote && isspace((unsigned char)c)) {
            if (started)
                break;
            continue;
        }
        started = true;
        if (c == '\\' && cursor_left(cursor))
            text_char(word, (char)cursor_u8(cursor));
        else if (quote ? c == quote : c == '"' || c == '\'')
            quote = (char)(quote ? 0 : c);
        else
            text_char(word, c);
    }
    return started;
}

static bool add_contents(struct expansion *expansion, const struct text *contents)
{
    size_t mark = contents->length >= 3 && memcmp(contents->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    struct cursor cursor =
        cursor_at((struct bytes){(const uint8_t *)contents->data, contents->length}, mark, false);
    AUTO_TEXT struct text word = {0};
    while (read_word(&cursor, &word)) {
        const char *parts[] = {text_terminated(&word), NULL};
        char *kept = parts[0] ? arena_join(&expansion->arguments->text, parts) : NULL;
        if (!kept)
            console_out_of_memory();
        if (!add_word(expansion, kept))
            return false;
    }
    return true;
}

/* Reads rather than maps, since @<(command) is a pipe. */
static bool read_file(const char *path, struct text *contents)
{
    const size_t piece = 4096;
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    while (descriptor >= 0 && contents->length <= LARGEST_FILE) {
        char *room = text_reserve(contents, piece);
        if (!room)
            console_out_of_memory();
        ptrdiff_t count = file_read_some(descriptor, room, piece);
        if (count <= 0)
            return count == 0;
        contents->length += (size_t)count;
    }
    return descriptor >= 0;
}

static bool add_word(struct expansion *expansion, char *word)
{
    AUTO_TEXT struct text contents = {0};
    if (word[0] != '@' || !read_file(word + 1, &contents)) {
        if (!vector_push(&expansion->arguments->words, word))
            console_out_of_memory();
        return true;
    }
    if (contents.length > LARGEST_FILE)
        console_message("%s: is over the limit of 64 MiB; pass addresses on standard input",
                        word + 1);
    else if (contents.length && memchr(contents.data, 0, contents.length))
        console_message("%s: is not plain text; save it as UTF-8", word + 1);
    else if (++expansion->file_count > MOST_FILES)
        console_message("%s: more than %d @files; does one name itself?", word + 1, MOST_FILES);
    else
        return add_contents(expansion, &contents);
    return false;
}

bool arguments_expand(struct arguments *arguments, int argc, char **argv)
{
    struct expansion expansion = {arguments, 0};
    if (!vector_push(&arguments->words, argv[0]))
        console_out_of_memory();
    for (int i = 1; i < argc; i++)
        if (!add_word(&expansion, argv[i]))
            return false;
    if (!vector_push(&arguments->words, NULL))
        console_out_of_memory();
    arguments->words.count--;
    return true;
}

void arguments_free(struct arguments *arguments)
{
    vector_free(&arguments->words);
    arena_free(&arguments->text);
}
