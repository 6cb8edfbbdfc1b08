#include "symd/session/crash.h"

#include "symd/elf/segments.h"
#include "symd/formats/common/sums.h"
#include "symd/resolve/tables.h"
#include "symd/unwind/instruction.h"

static bool map_code(struct crash *crash)
{
    struct images *images = &crash->resolver.images;
    if (!list_mapped_code(&crash->code, &crash->core) || !vector_push(&crash->provider.images, {0}))
        return false;
    vector_each(code, &crash->code.ranges) {
        /* With the base in it, each image has one way from offsets to addresses. */
        struct identity identity = {.base = code->start - code->offset,
                                    .build_id = code->file.build_id};
        enum image_kind kind =
            code->path ? image_kind_of_path(code->path) ?: IMAGE_FILE : IMAGE_JIT;
        identity_name(&identity, &crash->profile, kind, code->path ?: "[generated]", NULL);
        struct profile_mapping where = {code->start, code->end, .offset = code->offset};
        uint32_t image = images_map(images, &crash->space, identity, where, identity.base);
        if (image == NO_ID || (image == crash->provider.images.count &&
                               !vector_push(&crash->provider.images, {.code = code})))
            return false;
    }
    return true;
}

static bool read_word(const struct thread_memory *memory, uint64_t address, uint64_t *value)
{
    struct cursor cursor = cursor_at(core_memory_at(memory->context, address), 0, false);
    *value = cursor_u64(&cursor);
    return !cursor.overrun;
}

/* The table of the code at an address, and the address in its file; or NULL. */
static struct unwind_table *table_for(struct crash *crash, uint64_t *address)
{
    const struct mapping *mapping = space_find(crash->space, *address);
    struct unwind_table *table =
        mapping
            ? table_of_image(&crash->resolver, &crash->resolver.images.all.items[mapping->image])
            : NULL;
    return table && unwind_table_address(table, *address - mapping->base, address) ? table : NULL;
}

static bool follows_call(struct crash *crash, uint64_t return_address)
{
    uint64_t address = return_address - 1;
    const struct unwind_table *table = table_for(crash, &address);
    CLEANUP(code_free) struct code code = {0};
    return table && code_init(&code, table->file) && code_follows_call(&code, address + 1);
}

static bool has_made_system_call(struct crash *crash, uint64_t address)
{
    struct unwind_table *table = table_for(crash, &address);
    return table && follows_system_call(table, address);
}

/*
 * Two places have no unwind table, but the return address still where the call has put it: the
 * target of a null or wild pointer, and a wrapper in assembly just after its system call.
 */
static bool leave_frameless(struct crash *crash, struct stopped_thread *thread, enum step why)
{
    const struct architecture *architecture = thread->architecture;
    struct registers *registers = &thread->registers;
    bool is_frameless = !registers->is_return_address &&
                        (!space_find(crash->space, registers->address) ||
                         (why == STEP_NO_RULE && has_made_system_call(crash, registers->address)));
    uint64_t *stack_pointer = &registers->values[architecture->stack_pointer];
    uint64_t caller = registers->values[architecture->return_address];
    bool is_on_stack = architecture->machine == EM_X86_64;
    if (!is_frameless || (is_on_stack && !read_word(&thread->memory, *stack_pointer, &caller)) ||
        !follows_call(crash, caller))
        return false;
    *stack_pointer += is_on_stack ? sizeof caller : 0;
    registers->address = caller;
    registers->is_return_address = true;
    return true;
}

/*
 * On AArch64 the code that a signal handler returns to has no unwind table. The kernel's record of
 * the interrupted registers is then on top of the stack, and is known by the mark that follows it.
 */
static bool leave_arm_signal(struct crash *crash, struct stopped_thread *thread, uint32_t location)
{
    const uint64_t first_register = 312, mark_offset = 592, fpsimd_mark = 528ULL << 32 | 0x46508001;
    const unsigned stack_pointer = thread->architecture->stack_pointer;
    uint64_t record = thread->registers.values[stack_pointer], mark;
    if (thread->architecture->machine != EM_AARCH64 || !thread->registers.is_return_address ||
        !read_word(&thread->memory, record + mark_offset, &mark) || mark != fpsimd_mark)
        return false;
    struct cursor saved = cursor_at(core_memory_at(&crash->core, record), first_register, false);
    struct registers interrupted = {.known = UINT32_MAX};
    for (unsigned i = 0; i <= stack_pointer; i++)
        interrupted.values[i] = cursor_u64(&saved);
    interrupted.address = cursor_u64(&saved);
    if (saved.overrun)
        return false;
    thread->registers = interrupted;
    crash->profile.locations.items[location].is_return_address = false;
    return true;
}

static const struct image *image_of_frame(const struct crash *crash,
                                          const struct crash_frame *frame)
{
    return image_of_module(&crash->resolver.images,
                           crash->profile.locations.items[frame->location].module);
}

static enum stack_ending ending_of(const struct crash *crash, enum step why)
{
    const struct crash_frame *last = vector_last(&crash->frames);
    const struct image *image = image_of_frame(crash, last);
    if (last->location == PROFILE_UNKNOWN || image->identity.kind == IMAGE_JIT)
        return ENDING_NO_CODE;
    return why == STEP_OUTERMOST   ? ENDING_WHOLE
           : why == STEP_TAKEN     ? ENDING_TOO_DEEP
           : why == STEP_PAST_COPY ? ENDING_NO_MEMORY
           : image->table          ? ENDING_NO_RULE
                                   : ENDING_NO_FILE;
}

static bool unwind(struct crash *crash, const struct core_thread *from)
{
    const struct profile *profile = &crash->profile;
    struct stopped_thread thread = {.architecture = crash->core.architecture,
                                    .registers = from->registers,
                                    .memory = {.read = read_word, .context = &crash->core},
                                    .space = crash->space};
    thread.memory.stack_top = from->registers.values[thread.architecture->stack_pointer];
    struct crash_stack stack = {.tid = from->tid, .first_frame = crash->frames.count};
    AUTO_VECTOR id_vector locations = {0};
    enum step why;
    do {
        size_t known = locations.count;
        why = unwind_thread(&crash->resolver, &thread, &locations).why;
        for (size_t i = known; i < locations.count && !profile->failed; i++) {
            const struct profile_location *location = &profile->locations.items[locations.items[i]];
            uint64_t address =
                location->module ? profile->modules.items[location->module].base + location->offset
                                 : thread.registers.address;
            if (!vector_push(&crash->frames, {address, locations.items[i]}))
                return false;
        }
    } while (!profile->failed && why != STEP_OUTERMOST && locations.count < DEEPEST_STACK &&
             (leave_frameless(crash, &thread, why) ||
              leave_arm_signal(crash, &thread, *vector_last(&locations))));
    if (profile->failed)
        return false;
    stack.frame_count = locations.count;
    stack.ending = ending_of(crash, why);
    return vector_push(&crash->stacks, stack);
}

static const struct crash_image *known_of(const struct crash *crash,
                                          const struct crash_frame *frame)
{
    return &crash->provider.images
                .items[image_of_frame(crash, frame) - crash->resolver.images.all.items];
}

const struct mapped_code *crash_code_of(const struct crash *crash, const struct crash_frame *frame)
{
    const struct mapped_code *code = known_of(crash, frame)->code;
    return code && code->path ? code : NULL;
}

/* The wrong file's tables may have led to frames that look sound. */
static void cut_after_refuted(const struct crash *crash, struct crash_stack *stack)
{
    for (size_t i = 0; i < stack->frame_count; i++) {
        if (known_of(crash, &crash->frames.items[stack->first_frame + i])->is_refuted) {
            stack->frame_count = i + 1;
            stack->ending = ENDING_NO_FILE;
        }
    }
}

bool crash_read(struct crash *crash, const char *name, struct bytes bytes,
                const struct crash_options *options, struct symd_error *error)
{
    if (!core_file_parse(&crash->core, name, bytes, error))
        return false;
    crash->provider = (struct crash_provider){.core = &crash->core, .builds = options->builds};
    const struct provider provider = {&crash_provider_calls, &crash->provider};
    if (!profile_init(&crash->profile) ||
        !resolver_init(&crash->resolver, &crash->profile, &options->resolver, &provider, 1) ||
        !vector_push(&crash->profile.recordings, {.written = options->written}) || !map_code(crash))
        return fail_memory(error);
    resolver_prepare(&crash->resolver);
    vector_each(thread, &crash->core.threads) {
        if (!unwind(crash, thread))
            return fail_memory(error);
        if (crash->frames.count > CRASH_MOST_FRAMES)
            return fail(error, SYMD_ERROR_LIMIT,
                        "%s: its threads have more than %d frames, which is the limit; try gdb",
                        name, CRASH_MOST_FRAMES);
    }
    images_settle(&crash->resolver.images);
    if (!resolver_name_new(&crash->resolver, error))
        return false;
    vector_each(stack, &crash->stacks)
        cut_after_refuted(crash, stack);
    return true;
}

void crash_free(struct crash *crash)
{
    vector_free(&crash->frames);
    vector_free(&crash->stacks);
    resolver_free(&crash->resolver);
    profile_free(&crash->profile);
    mapped_code_list_free(&crash->code);
    core_file_free(&crash->core);
}
