#include "symd/view/tally.h"

#include "symd/base/file.h"
#include "symd/view/crates.h"
#include "symd/view/frames.h"

static const struct {
    const char *name, *heading;
} groupings[] = {
    [GROUP_FUNCTION] = {"function", "Function"},
    [GROUP_LINE] = {"line", "Source line"},
    [GROUP_FILE] = {"file", "File"},
    [GROUP_CRATE] = {"crate", "Crate"},
    [GROUP_MODULE] = {"module", "Module"},
    [GROUP_THREAD] = {"thread", "Thread"},
};

const char *grouping_name(enum grouping grouping)
{
    return groupings[grouping].name;
}

const char *grouping_heading(enum grouping grouping)
{
    return groupings[grouping].heading;
}

struct counter {
    struct tally *tally;
    const struct profile *profile;
    const struct view *view;
    enum grouping grouping;
    struct crates crates;
    struct id_map row_ids; /* by label, and what else sets a row apart */
    uint32_t *known_rows;  /* by frame or thread: its row plus one, or 0 */
    uint32_t *homes;       /* only if files are counted */
    struct text label;
};

static void counter_free(struct counter *counter)
{
    crates_free(&counter->crates);
    id_map_free(&counter->row_ids);
    free(counter->known_rows);
    free(counter->homes);
    text_free(&counter->label);
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->rows);
    interner_free(&tally->labels);
}

static void label_thread(struct counter *counter, uint32_t id)
{
    const struct profile_thread *thread = profile_thread(counter->profile, id);
    text_string(&counter->label, profile_string(counter->profile, thread->name));
    if (!counter->view->is_compared)
        text_format(&counter->label, " (%d)", thread->tid);
}

static void label_frame(struct counter *counter, uint32_t id)
{
    const struct profile *profile = counter->profile;
    const struct profile_frame *frame =
        profile_frame(profile, counter->homes ? counter->homes[id] : id);
    const char *module = path_base_name(profile_module_path(profile, frame->module));
    struct text *label = &counter->label;
    if (counter->grouping == GROUP_FUNCTION) {
        text_string(label, profile_string(profile, frame->name));
    } else if (counter->grouping == GROUP_CRATE) {
        text_string(label, crate_of_frame(&counter->crates, id));
    } else if (counter->grouping == GROUP_MODULE) {
        text_string(label, module);
    } else if (frame->file && frame->line) {
        view_path(label, counter->view, profile_string(profile, frame->file));
        if (counter->grouping == GROUP_LINE)
            text_format(label, ":%u", frame->line);
    } else if (counter->grouping == GROUP_LINE) {
        text_string(label, profile_string(profile, frame->name));
        text_string(label, frame->flags & FRAME_UNRESOLVED ? "" : " (no line)");
    } else {
        text_format(label, "%s (no file)", module);
    }
}

/* The row of a frame, or of a thread if those are counted. NULL if out of memory. */
static struct tally_row *find_row(struct counter *counter, uint32_t id)
{
    struct tally *tally = counter->tally;
    if (counter->known_rows[id])
        return &tally->rows.items[counter->known_rows[id] - 1];

    uint32_t frame_id = counter->grouping == GROUP_THREAD ? 0 : id;
    const struct profile_frame *frame = profile_frame(counter->profile, frame_id);
    counter->label.length = 0;
    (counter->grouping == GROUP_THREAD ? label_thread : label_frame)(counter, id);
    const char *text = text_terminated(&counter->label);
    uint32_t label = text ? intern(&tally->labels, text, counter->label.length + 1) : NO_ID;
    bool is_per_module = !counter->view->is_compared &&
                         (counter->grouping == GROUP_FUNCTION || counter->grouping == GROUP_MODULE);
    uint64_t module = is_per_module ? counter->profile->modules.items[frame->module].path : 0;
    uint32_t *row =
        label == NO_ID ? NULL : id_map_slot(&counter->row_ids, module << 32 | (label + 1));
    if (!row)
        return NULL;
    if (*row == NO_ID) {
        if (!vector_push(&tally->rows, {label, frame_id, .last_sample = NO_ID, .is_inlined = true}))
            return NULL;
        *row = (uint32_t)tally->rows.count - 1;
    }
    counter->known_rows[id] = *row + 1;
    tally->rows.items[*row].is_inlined &= (frame->flags & FRAME_INLINED) != 0;
    return &tally->rows.items[*row];
}

static bool charge(struct counter *counter, uint32_t id, uint32_t sample, struct amount amount,
                   bool is_self)
{
    struct tally_row *row = find_row(counter, id);
    if (!row)
        return false;
    if (is_self)
        amount_add(&row->self, amount);
    if (row->last_sample != sample)
        amount_add(&row->total, amount);
    row->last_sample = sample;
    return true;
}

static bool add_sample(struct counter *counter, uint32_t index)
{
    const struct profile *profile = counter->profile;
    const struct profile_sample *sample = &profile->samples.items[index];
    struct amount amount = view_amount(counter->view, sample);
    amount_add(&counter->tally->whole, amount);
    if (counter->grouping == GROUP_THREAD)
        return charge(counter, sample->thread, index, amount, true);
    struct id_list stack = profile_stack(profile, sample->stack);
    for (uint32_t i = 0; i < stack.count; i++) {
        struct id_list chain = profile_chain(profile, stack.ids[i]);
        for (uint32_t j = 0; j < chain.count; j++)
            if (!charge(counter, chain.ids[j], index, amount, i == 0 && j == 0))
                return false;
    }
    return true;
}

bool tally_count(struct tally *tally, const struct profile *profile, const struct view *view,
                 enum grouping grouping)
{
    CLEANUP(counter_free)
    struct counter counter = {
        .tally = tally,
        .profile = profile,
        .view = view,
        .grouping = grouping,
        .known_rows =
            calloc(max_u64(profile->frames.count, profile->threads.count), sizeof(uint32_t)),
        .homes = grouping == GROUP_FILE ? find_home_frames(profile) : NULL,
    };
    if (!counter.known_rows || (grouping == GROUP_FILE && !counter.homes) ||
        (grouping == GROUP_CRATE && !crates_find(&counter.crates, profile)))
        return false;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile_is_selected(profile, &profile->samples.items[i]) && !add_sample(&counter, i))
            return false;
    return true;
}
