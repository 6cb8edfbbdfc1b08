#include "symd/base/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

bool library_load(const char *soname, const char *const *names, void *table,
                  struct symd_error *error)
{
    errno = 0;
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    bool is_out_of_memory = errno == ENOMEM;
    bool is_complete = library != NULL;
    for (size_t i = 0; is_complete && names[i]; i++) {
        void *function = dlsym(library, names[i]);
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
        is_complete = function != NULL;
    }
    const char *cause = is_complete ? NULL : dlerror();
    if (cause && (is_out_of_memory || strstr(cause, "failed to map")))
        error_set(error, SYMD_ERROR_MEMORY, "%s; memory may be short", cause);
    else if (cause)
        error_set(error, SYMD_ERROR_IO, "%s; install the package that has %s", cause, soname);
    if (library)
        dlclose(library);
    return is_complete;
}
