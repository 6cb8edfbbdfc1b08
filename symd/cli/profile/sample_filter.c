#include "symd/cli/profile/sample_filter.h"

#include "symd/base/ascii.h"
#include "symd/cli/common/console.h"

static bool parse_ids(const char *command, const char *option, char *list, task_list *ids)
{
    size_t known = ids->count;
    for (char *item, *rest; (item = strtok_r(list, ", \t\n", &rest)); list = NULL) {
        char *end;
        unsigned long long id = strtoull(item, &end, 10);
        if (!is_digit(*item) || *end || id > INT32_MAX) {
            console_usage_error(command, "%s takes numbers, as in 12,34, not '%s'", option, item);
            return false;
        }
        if (!vector_push(ids, (int32_t)id))
            console_out_of_memory();
    }
    if (ids->count == known)
        console_usage_error(command, "%s needs a number", option);
    return ids->count > known;
}

bool filter_parse_pids(const char *command, char *list, struct sample_filter *filter)
{
    return parse_ids(command, "--pid", list, &filter->pids);
}

bool filter_parse_tids(const char *command, char *list, struct sample_filter *filter)
{
    return parse_ids(command, "--tid", list, &filter->tids);
}

bool filter_parse_names(const char *command, char *list, struct sample_filter *filter)
{
    size_t known = filter->names.count;
    for (char *name, *rest; (name = strtok_r(list, ",", &rest)); list = NULL)
        if (!vector_push(&filter->names, name + strspn(name, " ")))
            console_out_of_memory();
    if (filter->names.count == known)
        console_usage_error(command, "--comm needs a name");
    return filter->names.count > known;
}

/* "[+]SECONDS[.FRACTION]", or nothing. Digit by digit, since a double would lose nanoseconds. */
static const char *parse_bound(const char *at, struct time_bound *bound)
{
    const uint64_t second = 1000000000;
    at += strspn(at, " ");
    if (!*at || *at == ',')
        return at;
    *bound = (struct time_bound){.is_set = true, .is_relative = *at == '+'};
    at += bound->is_relative;
    if (!is_digit(at[*at == '.']))
        return NULL;
    for (; is_digit(*at); at++)
        if (__builtin_mul_overflow(bound->time, 10, &bound->time) ||
            __builtin_add_overflow(bound->time, (uint64_t)(*at - '0') * second, &bound->time))
            return NULL;
    at += *at == '.';
    for (uint64_t unit = second / 10; is_digit(*at); unit /= 10)
        bound->time = add_saturating(bound->time, (uint64_t)(*at++ - '0') * unit);
    return at + strspn(at, " ");
}

bool filter_parse_time(const char *command, const char *range, struct sample_filter *filter)
{
    const char *at = parse_bound(range, &filter->from);
    at = at && *at == ',' ? parse_bound(at + 1, &filter->until) : NULL;
    if (!at || *at) {
        console_usage_error(
            command, "--time takes START,STOP in seconds, as in 812.5,814 or +1,+2.5, not '%s'",
            range);
        return false;
    }
    if (filter->until.is_set && filter->from.is_relative == filter->until.is_relative &&
        filter->from.time > filter->until.time) {
        console_usage_error(command, "--time %s stops before it starts", range);
        return false;
    }
    return true;
}
