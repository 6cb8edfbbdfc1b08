#include "symd/view/tally.h"

#include "symd/view/crates.h"
#include "symd/view/frames.h"
#include "symd/view/walkers.h"

enum subject {
    OF_FRAMES,
    OF_ROOT, /* the outermost frame alone */
    OF_THREAD
};

static const struct {
    const char *name, *heading;
    enum subject subject;
} groupings[] = {
    [GROUP_FUNCTION] = {"function", "Function", OF_FRAMES},
    [GROUP_LINE] = {"line", "Source line", OF_FRAMES},
    [GROUP_FILE] = {"file", "File", OF_FRAMES},
    [GROUP_CRATE] = {"crate", "Crate", OF_FRAMES},
    [GROUP_MODULE] = {"module", "Module", OF_FRAMES},
    [GROUP_THREAD] = {"thread", "Thread", OF_THREAD},
    [GROUP_COMM] = {"comm", "Name", OF_THREAD},
    [GROUP_PROCESS] = {"process", "Process", OF_THREAD},
    [GROUP_TASK] = {"task", "Task", OF_ROOT},
    [GROUP_TYPE] = {"type", "Type", OF_ROOT},
};

const char *grouping_name(enum grouping grouping)
{
    return groupings[grouping].name;
}

const char *grouping_heading(enum grouping grouping)
{
    return groupings[grouping].heading;
}

bool grouping_is_of_frames(enum grouping grouping)
{
    return groupings[grouping].subject == OF_FRAMES;
}

struct counter {
    struct tally *tally;
    const struct profile *profile;
    const struct view *view;
    enum grouping grouping;
    bool wants_totals;
    struct crates crates;
    struct id_map row_ids;   /* by label, and what else sets a row apart */
    struct id_map processes; /* the lifetime of each one's first thread, if those are counted */
    uint32_t *known_rows;    /* by frame or thread: its row plus one, or 0 */
    uint32_t *own_frames;    /* by location */
    bool *is_placed;         /* by location: its frames have rows */
    uint32_t *homes;         /* only if files are counted */
    uint64_t *weights;       /* by frame; only if lines are counted */
    struct text label, other;
};

static void counter_free(struct counter *counter)
{
    crates_free(&counter->crates);
    id_map_free(&counter->row_ids);
    id_map_free(&counter->processes);
    free(counter->known_rows);
    free(counter->own_frames);
    free(counter->is_placed);
    free(counter->homes);
    free(counter->weights);
    text_free(&counter->label);
    text_free(&counter->other);
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->rows);
    interner_free(&tally->labels);
}

static uint64_t process_key(int32_t pid)
{
    return (uint32_t)pid + UINT64_C(1);
}

/* A process goes by its first thread, or else by any. */
static bool find_processes(struct counter *counter)
{
    const struct profile *profile = counter->profile;
    for (uint32_t id = 0; id < profile->lifetimes.count; id++) {
        const struct profile_lifetime *thread = &profile->lifetimes.items[id];
        uint32_t *known = id_map_slot(&counter->processes, process_key(thread->pid));
        if (!known)
            return false;
        if (*known == NO_ID || thread->pid == thread->tid)
            *known = id;
    }
    return true;
}

static const struct profile_lifetime *process_of(const struct counter *counter, uint32_t thread)
{
    int32_t pid = profile_thread(counter->profile, thread)->pid;
    uint32_t id = id_map_find(&counter->processes, process_key(pid));
    return id == NO_ID ? NULL : &counter->profile->lifetimes.items[id];
}

static void label_thread(struct counter *counter, uint32_t id)
{
    const struct profile_thread *thread = profile_thread(counter->profile, id);
    const struct profile_lifetime *process = process_of(counter, id);
    text_string(
        &counter->label,
        profile_string(counter->profile, process && process->name ? process->name : thread->name));
    if (!counter->view->is_compared && counter->grouping != GROUP_COMM)
        text_format(&counter->label, " (%d)",
                    counter->grouping == GROUP_PROCESS ? thread->pid : thread->tid);
}

static void label_frame(struct counter *counter, uint32_t id)
{
    const struct profile *profile = counter->profile;
    const struct profile_frame *frame =
        profile_frame(profile, counter->homes ? counter->homes[id] : id);
    const char *name = profile_string(profile, frame->name);
    const char *module = view_module(profile, counter->view, frame->module);
    struct text *label = &counter->label;
    if (counter->grouping == GROUP_FUNCTION || counter->grouping == GROUP_TASK ||
        (frame->flags & FRAME_MADE_UP)) {
        text_string(label, name);
    } else if (counter->grouping == GROUP_CRATE) {
        text_string(label, crate_of_frame(&counter->crates, id));
    } else if (counter->grouping == GROUP_MODULE) {
        text_string(label, module);
    } else if (frame->file && frame->line) {
        view_path(label, counter->view, profile_string(profile, frame->file));
        if (counter->grouping == GROUP_LINE)
            text_format(label, ":%u", frame->line);
    } else if (counter->grouping == GROUP_LINE) {
        text_format(label, "%s%s", name, frame->flags & FRAME_UNRESOLVED ? "" : " (no line)");
    } else {
        text_format(label, "%s (no file)", module);
    }
}

/* The row with the label that was just made, and this much else. NULL if out of memory. */
static struct tally_row *find_labelled_row(struct counter *counter, uint64_t distinction,
                                           uint32_t frame)
{
    struct tally *tally = counter->tally;
    const char *text = text_terminated(&counter->label);
    uint32_t label = text ? intern(&tally->labels, text, counter->label.length + 1) : NO_ID;
    uint32_t *row =
        label == NO_ID ? NULL : id_map_slot(&counter->row_ids, distinction << 32 | (label + 1));
    if (row && *row == NO_ID && vector_push(&tally->rows, {label, frame, .is_inlined = true}))
        *row = (uint32_t)tally->rows.count - 1;
    return row && *row != NO_ID ? &tally->rows.items[*row] : NULL;
}

static struct tally_row *place_thread(struct counter *counter, uint32_t id)
{
    label_thread(counter, id);
    struct tally_row *row = find_labelled_row(counter, 0, 0);
    const struct profile_lifetime *process = process_of(counter, id);
    if (row)
        row->detail =
            process ? process->command_line : row->detail + (counter->grouping == GROUP_COMM);
    return row;
}

/* Instances of a function, and its closures, are not other functions. */
static bool are_other_functions(struct counter *counter, uint32_t name, uint32_t other_name)
{
    if (name == other_name)
        return false;
    struct text *a = &counter->label, *b = &counter->other;
    a->length = b->length = 0;
    name_drop_arguments(a, profile_string(counter->profile, name));
    name_drop_arguments(b, profile_string(counter->profile, other_name));
    size_t shorter = min_u64(a->length, b->length);
    return shorter && memcmp(a->data, b->data, shorter) != 0;
}

static struct tally_row *place_frame(struct counter *counter, uint32_t id)
{
    const struct profile *profile = counter->profile;
    const struct profile_frame *frame = profile_frame(profile, id);
    const struct view *view = counter->view;
    label_frame(counter, id);
    uint32_t module = view->module_names ? view->module_names[frame->module]
                                         : profile->modules.items[frame->module].path;
    bool is_per_module = !view->is_compared &&
                         (counter->grouping == GROUP_FUNCTION || counter->grouping == GROUP_MODULE);
    struct tally_row *row = find_labelled_row(counter, is_per_module ? module : 0, id);
    if (!row)
        return NULL;
    row->is_inlined &= (frame->flags & FRAME_INLINED) != 0;
    counter->tally->has_lines |= (frame->flags & FRAME_OWN) && frame->line;
    if (counter->grouping == GROUP_LINE)
        row->has_other_names |=
            are_other_functions(counter, frame->name, profile_frame(profile, row->frame)->name);
    return row;
}

/* The row of a frame, or of a thread if those are counted. NULL if out of memory. */
static ALWAYS_INLINE struct tally_row *find_row(struct counter *counter, uint32_t id)
{
    if (unlikely(!counter->known_rows[id])) {
        counter->label.length = 0;
        bool is_thread = groupings[counter->grouping].subject == OF_THREAD;
        struct tally_row *row = (is_thread ? place_thread : place_frame)(counter, id);
        if (!row)
            return NULL;
        counter->known_rows[id] = (uint32_t)(row - counter->tally->rows.items) + 1;
    }
    return &counter->tally->rows.items[counter->known_rows[id] - 1];
}

/* A line's row is known by its heaviest frame. */
static ALWAYS_INLINE void weigh(struct counter *counter, struct tally_row *row, uint32_t frame,
                                uint64_t weight)
{
    if (!counter->weights)
        return;
    counter->weights[frame] += weight;
    row->frame = frame_heavier(counter->profile, counter->weights, frame, row->frame);
}

/* False if out of memory. */
static bool add_innermost(struct counter *counter, uint32_t frame, bool is_self, bool is_own,
                          struct amount amount)
{
    struct tally_row *row = find_row(counter, frame);
    if (!row)
        return false;
    if (is_self)
        amount_add(&row->self, amount);
    if (is_own)
        amount_add(&row->own, amount);
    if (!counter->wants_totals)
        weigh(counter, row, frame, amount.weight);
    return true;
}

/* The innermost of each location that is own code, or NO_ID. */
static uint32_t *find_own_frames(const struct profile *profile)
{
    uint32_t *own = malloc(profile->locations.count * sizeof *own);
    for (uint32_t location = 0; own && location < profile->locations.count; location++) {
        struct id_list chain = profile_chain(profile, location);
        own[location] = NO_ID;
        for (uint32_t i = chain.count; i--;)
            if (profile_frame(profile, chain.ids[i])->flags & FRAME_OWN)
                own[location] = chain.ids[i];
    }
    return own;
}

static bool add_stack(struct counter *counter, struct id_list stack, struct amount amount)
{
    uint32_t self = profile_chain(counter->profile, stack.ids[0]).ids[0], own = NO_ID;
    for (uint32_t i = 0; i < stack.count && own == NO_ID; i++)
        own = counter->own_frames[stack.ids[i]];
    return add_innermost(counter, self, true, own == self, amount) &&
           (own == self || own == NO_ID || add_innermost(counter, own, false, true, amount));
}

/* A row takes its marks from the first frame that it meets, outwards from the first sample. */
static bool place_frames(struct counter *counter, struct id_list stack)
{
    for (const uint32_t *location = stack.ids; location < stack.ids + stack.count; location++) {
        if (counter->is_placed[*location])
            continue;
        counter->is_placed[*location] = true;
        struct id_list chain = profile_chain(counter->profile, *location);
        for (uint32_t i = 0; i < chain.count; i++)
            if (!find_row(counter, chain.ids[i]))
                return false;
    }
    return true;
}

static void enter_call(void *context, uint32_t frame)
{
    find_row(context, frame)->open_calls++;
}

static void leave_call(void *context, uint32_t frame, const struct amount *amount)
{
    struct tally_row *row = find_row(context, frame);
    if (--row->open_calls == 0)
        amount_add(&row->total, *amount);
    weigh(context, row, frame, amount->weight);
}

static bool add_sample(struct counter *counter, uint32_t index)
{
    const struct profile *profile = counter->profile;
    const struct profile_sample *sample = &profile->samples.items[index];
    struct amount amount = view_amount(counter->view, sample);
    amount_add(&counter->tally->whole, amount);
    struct id_list stack = profile_stack(profile, sample->stack);
    enum subject subject = groupings[counter->grouping].subject;
    if (subject == OF_FRAMES)
        return (!counter->wants_totals || place_frames(counter, stack)) &&
               add_stack(counter, stack, amount);
    struct id_list outermost = profile_chain(profile, stack.ids[stack.count - 1]);
    struct tally_row *row =
        find_row(counter, subject == OF_ROOT ? outermost.ids[outermost.count - 1] : sample->thread);
    if (row) {
        amount_add(&row->self, amount);
        row->total = row->self;
    }
    return row != NULL;
}

static bool count(struct tally *tally, const struct profile *profile, const struct view *view,
                  enum grouping grouping, bool wants_totals)
{
    CLEANUP(counter_free)
    struct counter counter = {
        .tally = tally,
        .profile = profile,
        .view = view,
        .grouping = grouping,
        .wants_totals = wants_totals,
        .known_rows =
            calloc(max_u64(profile->frames.count, profile->threads.count), sizeof(uint32_t)),
        .own_frames = find_own_frames(profile),
        .is_placed = calloc(profile->locations.count, sizeof(bool)),
        .homes = grouping == GROUP_FILE ? find_home_frames(profile) : NULL,
        .weights = grouping == GROUP_LINE ? calloc(profile->frames.count, sizeof(uint64_t)) : NULL,
    };
    if (!counter.known_rows || !counter.own_frames || !counter.is_placed ||
        (grouping == GROUP_FILE && !counter.homes) ||
        (grouping == GROUP_LINE && !counter.weights) ||
        (grouping == GROUP_PROCESS && !find_processes(&counter)) ||
        (grouping == GROUP_CRATE && !crates_find(&counter.crates, profile)))
        return false;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile_is_selected(profile, &profile->samples.items[i]) && !add_sample(&counter, i))
            return false;
    if (wants_totals && grouping_is_of_frames(grouping) &&
        !visit_calls(profile, view, (struct call_visitor){enter_call, leave_call, &counter}))
        return false;
    return !counter.label.failed && !counter.other.failed;
}

bool tally_count(struct tally *tally, const struct profile *profile, const struct view *view,
                 enum grouping grouping)
{
    return count(tally, profile, view, grouping, true);
}

bool tally_count_innermost(struct tally *tally, const struct profile *profile,
                           const struct view *view, enum grouping grouping)
{
    return count(tally, profile, view, grouping, false);
}
