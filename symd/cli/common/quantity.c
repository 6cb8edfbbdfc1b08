#include "symd/cli/common/quantity.h"

#include <strings.h>

struct unit {
    const char *spellings[4];
    uint64_t factor;
};

static bool parse_quantity(const char *text, const struct unit *units, size_t count,
                           uint64_t *result)
{
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    if (digits == 0 || end != text + digits)
        return false;
    end += strspn(end, " ");
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < COUNT_OF(units[i].spellings) && units[i].spellings[j]; j++) {
            if (strcasecmp(end, units[i].spellings[j]) != 0)
                continue;
            number *= (double)units[i].factor;
            *result = number < (double)INT64_MAX ? (uint64_t)number : INT64_MAX;
            return true;
        }
    }
    *result = 0;
    return number == 0 && !*end;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {{"", "b"}, 1},
        {{"k", "kb", "kib"}, 1ULL << 10},
        {{"m", "mb", "mib"}, 1ULL << 20},
        {{"g", "gb", "gib"}, 1ULL << 30},
        {{"t", "tb", "tib"}, 1ULL << 40},
    };
    return parse_quantity(text, units, COUNT_OF(units), bytes);
}

/* A bare "m" is left out: taking months for minutes would empty the cache. */
bool parse_age(const char *text, uint64_t *seconds)
{
    const uint64_t day = 86400;
    const struct unit units[] = {
        {{"s", "sec", "second", "seconds"}, 1}, {{"min", "minute", "minutes"}, 60},
        {{"h", "hour", "hours"}, 3600},         {{"d", "day", "days"}, day},
        {{"w", "week", "weeks"}, 7 * day},      {{"mo", "month", "months"}, 30 * day},
        {{"y", "year", "years"}, 365 * day},
    };
    return parse_quantity(text, units, COUNT_OF(units), seconds);
}
