#include "symd/view/changes.h"

#include "symd/base/vector.h"

/* Chance does not pay it, and ten samples of something new do. */
static const float price_of_cut = 8;

/* How many samples would be misjudged by guessing their classes from the mix (Gini's impurity). */
static float cost_of(const struct histogram *run)
{
    float total = 0, squares = 0;
    for (size_t i = 0; i < HISTOGRAM_CLASSES; i++) {
        total += run->counts[i];
        squares += run->counts[i] * run->counts[i];
    }
    return total > 0 ? total - squares / total : 0;
}

bool find_changes(const struct histogram *series, size_t count, bool *starts_run)
{
    /* For each prefix of the series: its least cost, and where its last run then starts. */
    AUTO_FREE struct prefix {
        float cost;
        size_t last_start;
    } *best = allocate_zeroed(count + 1, sizeof *best);
    if (!best)
        return false;
    for (size_t end = 1; end <= count; end++) {
        struct histogram run = {0};
        for (size_t start = end; start--;) {
            for (size_t i = 0; i < HISTOGRAM_CLASSES; i++)
                run.counts[i] += series[start].counts[i];
            float cost = best[start].cost + price_of_cut + cost_of(&run);
            if (start == end - 1 || cost <= best[end].cost)
                best[end] = (struct prefix){cost, start};
        }
    }
    for (size_t end = count; end; end = best[end].last_start)
        starts_run[best[end].last_start] = true;
    return true;
}
