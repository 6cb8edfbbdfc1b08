/* symd pack: a recording and all that explains it, in one file. */
#include "symd/base/size.h"
#include "symd/cli/commands.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/output_file.h"
#include "symd/cli/profile/profile_load.h"
#include "symd/core/symbolizer.h"
#include "symd/elf/file.h"
#include "symd/pack/maker.h"
#include "symd/session/coverage.h"

#include "symd/base/clock.h"
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: symd pack [OPTION...] [INPUT...] -o FILE\n"
    "\n"
    "Writes one file, a zstd tar, from which 'symd perf FILE' gives the same profile on any\n"
    "machine. It holds the recording, an index of each program and library that has samples, and\n"
    "their unwind tables. Run it where the recording was made, before you rebuild.\n"
    "\n"
    "The inputs are those of 'symd perf'. The default is a pipe, or else perf.data.\n"
    "\n"
    "  -o, --output FILE Write the pack to FILE; - is the standard output\n"
    "  --binaries        Add the whole programs, libraries and debug files\n"
    "\n" SEARCH_HELP
    "  --trust-paths     Where a recording has no build-ids, use the files at its paths\n"
    "\n"
    "Example:\n"
    "  perf record -g target/release/app && symd pack -o slow.tar.zst\n";

enum {
    OPTION_BINARIES = 256
};

static const struct option long_options[] = {
    {"binaries", no_argument, NULL, OPTION_BINARIES},
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"trust-paths", no_argument, NULL, OPTION_TRUST_PATHS},
    SEARCH_OPTIONS,
    {0},
};

static const char *describe_member(const struct pack_member *member)
{
    static const char *const kinds[] = {
        [MEMBER_RECORDING] = "recording",
        [MEMBER_UNWIND] = "unwind tables",
        [MEMBER_SYMBOLS] = "sampled names",
        [MEMBER_BINARY] = "whole file",
    };
    if (member->kind != MEMBER_INDEX)
        return kinds[member->kind];
    return member->holdings & ELF_HOLDS_DWARF ? "names and lines" : "names only";
}

static void list_contents(struct text *list, const struct pack_maker *maker,
                          const struct session *session, const struct tar_writer *tar)
{
    for (enum member_kind kind = MEMBER_RECORDING; kind <= MEMBER_BINARY; kind++) {
        vector_each(member, &maker->members) {
            if (member->kind != kind)
                continue;
            text_format(list, "%10s  %-17s", size_format(member->contents.size).text,
                        describe_member(member));
            text_printable(list, member->origin);
            text_char(list, '\n');
        }
    }
    text_format(list, "%10s  %-17s", size_format(tar->written).text, "packed into");
    text_printable(list, tar->name);
    text_format(list, ", with %" PRIu64 " samples\n",
                profile_sum_recordings(&session->profile).samples);
}

static bool is_standard_output(int descriptor)
{
    struct stat ours, standard;
    return fstat(descriptor, &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

static bool write_pack(struct pack_maker *maker, const struct session *session,
                       const struct profile_options *options, struct symd_error *error)
{
    const char *path = options->output;
    CLEANUP(output_file_close) struct output_file file = {.descriptor = -1};
    if (path && !output_file_open(&file, path, error))
        return false;
    CLEANUP(tar_free)
    struct tar_writer tar = {
        .descriptor = path ? file.descriptor : STDOUT_FILENO,
        .name = path ? path : "the standard output",
        .time = (uint32_t)(session->profile.recordings.items[0].written / SECOND),
        .threads = options->session.resolver.symbolizer->options.threads,
    };
    if (!pack_maker_write(maker, &session->resolver, &tar, error) ||
        (path && !output_file_commit(&file, error)))
        return false;
    console_end_progress();
    AUTO_TEXT struct text list = {0};
    list_contents(&list, maker, session, &tar);
    if (is_standard_output(tar.descriptor))
        fwrite(list.data, 1, list.length, stderr);
    else
        console_write(&list);
    return session_warn_of_causes(session) || fail_memory(error);
}

int command_pack(int argc, char **argv)
{
    CLEANUP(profile_options_free) struct profile_options options = profile_options_for("pack");
    bool wants_binaries = false, has_output = false;
    for (int option;
         (option = console_next_option("pack", argc, argv, ":ho:", long_options)) != -1;) {
        if (option == 'h')
            return console_print(usage);
        has_output |= option == 'o';
        if (option == OPTION_BINARIES)
            wants_binaries = true;
        else if (!profile_options_take(&options, option, optarg))
            return EXIT_USAGE;
    }
    if (!has_output || (!options.output && isatty(STDOUT_FILENO)))
        return console_usage_error("pack", "name the file to write, as in -o profile.tar.zst");
    if (!profile_options_add_inputs(&options, argv + optind))
        return EXIT_BAD_INPUT;
    if (!profile_options_start(&options))
        return EXIT_USAGE;

    CLEANUP(session_free) struct session session = {0};
    CLEANUP(pack_maker_free) struct pack_maker maker;
    pack_maker_start(&maker, &session.packs, wants_binaries);
    options.session.resolver.observer = maker.observer;
    options.allows_no_samples = true; /* an empty profile is worth a bug report too */
    struct symd_error error;
    if (profile_load(&session, &options, options.inputs.items, options.inputs.count, &error) &&
        write_pack(&maker, &session, &options, &error))
        return EXIT_SUCCESS;
    if (errno != EPIPE) /* the reader has seen enough */
        console_message("%s", error.message);
    return EXIT_BAD_INPUT;
}
