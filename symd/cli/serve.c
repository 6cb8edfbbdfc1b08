/* symd serve */
#include "symd/cli/commands.h"
#include "symd/cli/common/allocation.h"
#include "symd/cli/common/console.h"
#include "symd/cli/common/quantity.h"
#include "symd/cli/common/search_options.h"
#include "symd/cli/deferred/deferred.h"
#include "symd/serve/server.h"

#include <unistd.h>

static const char help[] =
    "Usage: symd serve --stdio | --socket PATH | --http [ADDRESS:]PORT [OPTION...]\n"
    "\n"
    "Answers requests, one JSON object per line, and keeps modules open between them.\n"
    "--socket and --http may go together.\n"
    "\n"
    "  --stdio                Talk over the standard input and output\n"
    "  --socket PATH          Listen on a Unix socket that only you can use\n"
    "  --http [ADDRESS:]PORT  Serve /v1/batch, /v1/symbolize, /v1/publish, debuginfod's routes\n"
    "                         and /symbolicate/v5, on 127.0.0.1 by default; port 0 picks one\n"
    "  --tokens FILE          Require a bearer token over HTTP, and allow publishing. Each line\n"
    "                         is TOKEN SCOPE[,SCOPE], of symbolize, download and publish\n"
    "  --store URL            Keep what is published in s3://BUCKET/PREFIX, by the AWS_* "
    "variables\n"
    "  --access-log FILE      Append a line of JSON for each request; - is standard error\n"
    "  --max-memory SIZE      Close idle modules to stay within SIZE (default: 4G)\n"
    "  --max-disk SIZE        Evict from the cache to stay within SIZE, but never an only copy\n"
    "  --max-upload SIZE      Refuse an upload that unpacks to more than SIZE (default: 8G)\n"
    "\n"
    "SIGHUP reads the tokens again, and reopens the access log.\n"
    "\n" SEARCH_HELP "\n"
    "Requests:\n"
    "  {\"id\":1,\"op\":\"symbolize\",\"module\":{\"path\":\"app\"},\"addresses\":[\"0x1a2b0\"]}\n"
    "      or \"module\":{\"build_id\":\"...\"}; also \"names\":\"short\" or \"raw\",\n"
    "      \"file_offsets\":true and \"return_addresses\":true\n"
    "  {\"id\":2,\"op\":\"stacks\",\"stacks\":[[\"0x55d0a2b0\",\"0x55d0c41f\"]],\"mappings\":\n"
    "      "
    "[{\"build_id\":\"...\",\"start\":\"0x55d00000\",\"end\":\"0x55d80000\",\"offset\":\"0x0\"}]}\n"
    "  {\"id\":3,\"op\":\"demangle\",\"symbols\":[\"_ZN3app4mainE\"]}\n"
    "  {\"op\":\"stats\"} and {\"op\":\"missing\"}\n"
    "\n"
    "Examples:\n"
    "  echo '{\"op\":\"stats\"}' | symd serve --stdio\n"
    "  symd serve --socket /tmp/symd.sock --http 8002\n"
    "  symd serve --http 8002 --tokens tokens --store s3://symbols/prod --max-disk 50G\n";

#define DEFAULT_MAX_MEMORY ((uint64_t)4 << 30)
#define DEFAULT_MAX_UPLOAD ((uint64_t)8 << 30)

enum {
    OPTION_STDIO = 0x100,
    OPTION_SOCKET,
    OPTION_HTTP,
    OPTION_TOKENS,
    OPTION_STORE,
    OPTION_ACCESS_LOG,
    OPTION_MAX_MEMORY,
    OPTION_MAX_DISK,
    OPTION_MAX_UPLOAD,
};

static bool take_size(const char *flag, uint64_t *size)
{
    if (parse_size(optarg, size))
        return true;
    console_usage_error("serve", "%s takes a size such as 500M or 2G, not '%s'", flag, optarg);
    return false;
}

static bool take_option(struct server_options *server, struct search_options *search, int option)
{
    switch (option) {
    case OPTION_STDIO:
        server->stdio = true;
        return true;
    case OPTION_SOCKET:
        server->socket_path = optarg;
        return true;
    case OPTION_HTTP:
        server->http_place = optarg;
        return true;
    case OPTION_TOKENS:
        server->tokens_path = optarg;
        return true;
    case OPTION_STORE:
        server->store_place = optarg;
        return true;
    case OPTION_ACCESS_LOG:
        server->access_log_path = optarg;
        return true;
    case OPTION_MAX_MEMORY:
        return take_size("--max-memory", &server->max_memory);
    case OPTION_MAX_DISK:
        return take_size("--max-disk", &server->max_disk);
    case OPTION_MAX_UPLOAD:
        return take_size("--max-upload", &server->max_upload);
    default:
        return search_options_take(search, "serve", option, optarg);
    }
}

int command_serve(int argc, char **argv)
{
    static const struct option options[] = {
        {"stdio", no_argument, NULL, OPTION_STDIO},
        {"socket", required_argument, NULL, OPTION_SOCKET},
        {"http", required_argument, NULL, OPTION_HTTP},
        {"tokens", required_argument, NULL, OPTION_TOKENS},
        {"store", required_argument, NULL, OPTION_STORE},
        {"access-log", required_argument, NULL, OPTION_ACCESS_LOG},
        {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY},
        {"max-disk", required_argument, NULL, OPTION_MAX_DISK},
        {"max-upload", required_argument, NULL, OPTION_MAX_UPLOAD},
        {"help", no_argument, NULL, 'h'},
        SEARCH_OPTIONS,
        {0},
    };
    AUTO_SEARCH struct search_options search = {0};
    struct server_options server = {.max_memory = DEFAULT_MAX_MEMORY,
                                    .max_disk = UINT64_MAX,
                                    .max_upload = DEFAULT_MAX_UPLOAD,
                                    .log = console_message};
    for (int option; (option = console_next_option("serve", argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            return console_print(help);
        if (!take_option(&server, &search, option))
            return EXIT_USAGE;
    }
    bool listens = server.socket_path || server.http_place;
    if (optind < argc)
        return console_usage_error("serve", "'%s' is not an option; each request names its module",
                                   argv[optind]);
    if (server.stdio && listens)
        return console_usage_error("serve", "--stdio goes with neither --socket nor --http");
    if (!server.stdio && !listens && !getenv("LISTEN_FDS"))
        return console_usage_error("serve", "choose --stdio, --socket PATH or --http PORT");
    if (!(server.symbolizer = search_options_start(&search)))
        return EXIT_USAGE;
    if (server.stdio && isatty(STDIN_FILENO))
        console_message("reading requests from the terminal; end with Ctrl-D");

    deferred_load_all();
    allocation_let_fail();
    struct symd_error error;
    if (server_run(&server, &error))
        return EXIT_SUCCESS;
    console_message("%s", error.message);
    return EXIT_FAILURE;
}
