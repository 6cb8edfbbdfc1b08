#include "symd/resolve/named_inputs.h"

#include "symd/base/file.h"

#include <stdarg.h>
#include <stdio.h>

uint32_t named_inputs_add(named_inputs *list, const char *input, const char *name)
{
    struct named_input added = {.input = strdup(input), .name = name ? strdup(name) : NULL};
    if (added.input && (added.name || !name) && vector_push(list, added))
        return (uint32_t)list->count - 1;
    free(added.input);
    free(added.name);
    return NO_ID;
}

void named_input_object(struct named_input *input, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!input->objection && vasprintf(&input->objection, format, arguments) < 0)
        input->objection = NULL;
    va_end(arguments);
}

void named_inputs_use(named_inputs *list, uint32_t place)
{
    if (place != NO_ID)
        list->items[place].is_used = true;
}

bool named_input_is_called(const struct named_input *input, const char *path)
{
    return input->name && is_same_program_name(input->name, path);
}

void named_inputs_free(named_inputs *list)
{
    vector_each(input, list) {
        free(input->input);
        free(input->name);
        free(input->objection);
    }
    vector_free(list);
}
