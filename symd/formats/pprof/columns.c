#include "symd/formats/pprof/columns.h"

#include "symd/formats/common/sums.h"

static struct column column_of(const struct pprof_sample_type *type)
{
    static const struct {
        const char *name;
        enum event_unit unit;
        uint64_t factor;
    } units[] = {
        {"byte", UNIT_BYTES, 1},
        {"kilobyte", UNIT_BYTES, 1 << 10},
        {"megabyte", UNIT_BYTES, 1 << 20},
        {"nanosecond", UNIT_NANOSECONDS, 1},
        {"microsecond", UNIT_NANOSECONDS, 1000},
        {"millisecond", UNIT_NANOSECONDS, 1000000},
        {"second", UNIT_NANOSECONDS, 1000000000},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (starts_with(type->unit, units[i].name))
            return (struct column){.unit = units[i].unit, .factor = units[i].factor};
    return (struct column){.unit = strstr(type->name, "objects") ? UNIT_OBJECTS : UNIT_COUNT,
                           .factor = 1};
}

/* Producers write pairs: a count, and then the time or the bytes of what it counts. */
static void find_basis(struct column *columns, size_t index, const struct pprof *pprof)
{
    const uint64_t usual_bytes = 512 << 10, usual_nanoseconds = 10000000;
    struct column *column = &columns[index];
    bool is_before_bytes = index + 1 < pprof->sample_types.count && column[1].unit == UNIT_BYTES;
    column->basis = index;
    column->interval = 1;
    if (column->unit == UNIT_BYTES || (column->unit == UNIT_OBJECTS && is_before_bytes)) {
        column->basis += column->unit == UNIT_OBJECTS;
        column->interval = pprof->period ?: usual_bytes;
    } else if (column->unit == UNIT_NANOSECONDS && index && column[-1].unit == UNIT_COUNT) {
        column->basis--;
    } else if (column->unit == UNIT_NANOSECONDS) {
        column->interval = pprof->period ?: max_u64(usual_nanoseconds / column->factor, 1);
    }
}

struct column *columns_add(struct load *load, const struct pprof *pprof)
{
    const struct pprof_sample_type *types = pprof->sample_types.items;
    size_t count = pprof->sample_types.count, preferred = count - 1;
    struct column *columns = allocate_zeroed(count, sizeof *columns);
    if (!columns || !count)
        return columns;
    for (size_t i = 0; i < count; i++) {
        columns[i] = column_of(&types[i]);
        if (*types[i].name && strcmp(types[i].name, pprof->default_sample_type) == 0)
            preferred = i;
    }
    sums_add_event(load, types[preferred].name, columns[preferred].unit);
    for (size_t i = 0; i < count; i++) {
        find_basis(columns, i, pprof);
        columns[i].event = sums_add_event(load, types[i].name, columns[i].unit);
    }
    return columns;
}

static uint64_t positive_part(int64_t value)
{
    return value > 0 ? (uint64_t)value : 0;
}

struct profile_sample column_sum(const struct column *columns, size_t index, const int64_t *values,
                                 struct profile_sample sum)
{
    const struct column *column = &columns[index];
    sum.event = column->event;
    sum.count = positive_part(values[column->basis]) / column->interval;
    sum.period =
        min_u64(positive_part(values[index]), UINT64_MAX / column->factor) * column->factor;
    return sum;
}
