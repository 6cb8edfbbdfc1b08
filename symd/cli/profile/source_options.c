#include "symd/cli/profile/source_options.h"

#include "symd/base/file.h"
#include "symd/cli/common/console.h"

/* The folder that a variable names, or else one in the home folder. The caller frees it. */
static char *tool_home(const char *variable, const char *usual)
{
    const char *chosen = getenv(variable), *home = getenv("HOME");
    if (chosen && *chosen)
        return strdup(chosen);
    return home && *home ? string_format("%s/%s", home, usual) : NULL;
}

struct source_options source_options_usual(void)
{
    char *rustup = tool_home("RUSTUP_HOME", ".rustup"), *cargo = tool_home("CARGO_HOME", ".cargo");
    return (struct source_options){{.rustup_home = rustup, .cargo_home = cargo}, rustup, cargo};
}

void source_options_free(struct source_options *options)
{
    vector_free(&options->places.mappings);
    free(options->rustup_home);
    free(options->cargo_home);
}

bool source_options_map(struct source_options *options, const char *command, char *value)
{
    char *equals = strchr(value, '=');
    if (!equals) {
        console_usage_error(command, "--source-map takes OLD=NEW, not '%s'", value);
        return false;
    }
    *equals = '\0';
    return vector_push(&options->places.mappings, {value, equals + 1});
}
