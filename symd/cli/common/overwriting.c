#include "symd/cli/common/overwriting.h"

#include "symd/base/file.h"
#include "symd/cli/common/console.h"
#include "symd/core/cleanup.h"
#include "symd/core/freshness.h"
#include "symd/formats/maps/maps.h"

#include <fcntl.h>
#include <signal.h>

#define CHANGED_WHILE_READ "%s: was overwritten or cut short while it was being read; try again"

/* The fault comes from reading a file's bytes, never from inside malloc(), so this may allocate. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    const size_t step = 64 << 10;
    AUTO_CLOSE int descriptor = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    AUTO_TEXT struct text text = {0};
    for (ptrdiff_t count;
         (count = file_read_some(descriptor, text_reserve(&text, step), step)) > 0;)
        text.length += (size_t)count;
    CLEANUP(maps_free) struct maps maps = {0};
    maps_parse(&maps, (struct bytes){(const uint8_t *)text.data, text.length});
    const struct maps_entry *entry = maps_find(&maps, (uintptr_t)info->si_addr);
    if (info->si_code == BUS_ADRERR) {
        text.length = 0;
        text_printable(&text, entry ? entry->path : "an input");
        console_abandon(string_format(CHANGED_WHILE_READ, text_terminated(&text)));
    }
    signal(number, SIG_DFL);
    raise(number);
}

void overwriting_catch_faults(void)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static struct symd_module *open_same_build(struct symd_symbolizer *symbolizer,
                                           const struct symd_module_info *old)
{
    struct symd_module *module = symd_module_open(symbolizer, old->name, &(struct symd_error){0});
    const char *build_id = module ? symd_module_info(module)->build_id : NULL;
    if (build_id && strcmp(build_id, old->build_id) == 0)
        return module;
    symd_module_close(module);
    return symd_module_open_build_id(symbolizer, old->build_id, &(struct symd_error){0});
}

bool overwriting_recover(struct symd_symbolizer *symbolizer, struct symd_module **module,
                         struct symd_error *error)
{
    const char *path = *module ? module_overwritten_file(*module) : NULL;
    if (!path)
        return true;
    AUTO_MODULE struct symd_module *old = *module;
    const struct symd_module_info *info = symd_module_info(old);
    *module = info->build_id ? open_same_build(symbolizer, info) : NULL;
    return *module ||
           fail(error, SYMD_ERROR_NOT_FOUND,
                "%s: was overwritten, and the build that was asked about is gone; start again for "
                "the new one, and keep old ones with 'symd cache add'",
                path);
}

bool overwriting_rule_out(const struct symd_module *module, struct symd_error *error)
{
    const char *path = module_overwritten_file(module);
    return !path || fail(error, SYMD_ERROR_IO, CHANGED_WHILE_READ, path);
}
