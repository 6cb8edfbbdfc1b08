#include "symd/profile/runtimes.h"

#include "symd/base/demangled.h"

#include <fnmatch.h>

enum role {
    ROLE_NONE,
    ROLE_POLLS_TASKS,
    ROLE_LETS_BLOCK,  /* what it calls has a thread to itself */
    ROLE_STARTS_TASK, /* of either kind */
    ROLE_PARKS,       /* until there is work */
    ROLE_AWAITS,      /* a future: idle at the top of a thread, but not inside a task */
};

/* Patterns for short names. The first that fits counts. */
static const struct {
    const char *function;
    enum role role;
} roles[] = {
    {"tokio::runtime::*::Context::park*", ROLE_PARKS},
    {"tokio::runtime::*::Parker::park*", ROLE_PARKS},
    {"tokio::runtime::*::Driver::park*", ROLE_PARKS},
    {"tokio::runtime::*::Context::run_task*", ROLE_POLLS_TASKS},
    {"tokio::runtime::*::CoreGuard::block_on*", ROLE_POLLS_TASKS},
    {"tokio::runtime::task::LocalNotified::run", ROLE_POLLS_TASKS},
    {"tokio::task::local::LocalSet::tick", ROLE_POLLS_TASKS},
    {"tokio::runtime::*::block_in_place*", ROLE_LETS_BLOCK},
    {"tokio::runtime::context::*exit_runtime", ROLE_LETS_BLOCK},
    {"tokio::runtime::blocking::pool::Inner::run", ROLE_PARKS},
    {"tokio::runtime::task::raw::poll", ROLE_STARTS_TASK},
    {"tokio::runtime::task::harness::*poll*", ROLE_STARTS_TASK},
    {"tokio::runtime::park::*::park*", ROLE_AWAITS},
    {"tokio::park::thread::*::park*", ROLE_AWAITS},

    {"blocking::Executor::main_loop", ROLE_PARKS},
    {"async_io::driver::main_loop", ROLE_PARKS},
    {"async_io::reactor::ReactorLock::react", ROLE_AWAITS},
    {"async_executor::*::run*", ROLE_POLLS_TASKS},
    {"async_task::raw::RawTask::run", ROLE_STARTS_TASK},
    {"parking::*::park*", ROLE_AWAITS},

    {"rayon_core::sleep::Sleep::sleep", ROLE_PARKS},
    {"runtime.findRunnable", ROLE_PARKS},
    {"runtime.findrunnable", ROLE_PARKS},
    {"runtime.stopm", ROLE_PARKS},
    {"runtime.stoplockedm", ROLE_PARKS},
    {"runtime.sysmon", ROLE_PARKS},
    {"runtime.templateThread", ROLE_PARKS},
};

void runtimes_free(struct runtimes *runtimes)
{
    id_map_free(&runtimes->roles);
    text_free(&runtimes->name);
}

static enum role role_of(struct runtimes *runtimes, uint32_t id)
{
    uint32_t *role = id_map_slot(&runtimes->roles, id + 1ULL);
    runtimes->failed |= !role;
    if (!role || *role != NO_ID)
        return role ? *role : ROLE_NONE;
    const struct profile_frame *frame = profile_frame(runtimes->profile, id);
    const char *name =
        name_in_style(profile_string(runtimes->profile, frame->linkage_name ?: frame->name),
                      SYMD_NAMES_SHORT, &runtimes->name);
    runtimes->failed |= !name;
    for (size_t i = 0; name && i < COUNT_OF(roles); i++)
        if (fnmatch(roles[i].function, name, 0) == 0)
            return *role = roles[i].role;
    return *role = ROLE_NONE;
}

/* Going inwards, the innermost of a runtime's frames has the last word, but for two. */
static enum role combine(enum role outer, enum role inner)
{
    if (inner == ROLE_STARTS_TASK)
        return outer == ROLE_PARKS ? ROLE_LETS_BLOCK : outer;
    if (inner == ROLE_AWAITS)
        return outer ?: ROLE_PARKS;
    return inner ?: outer;
}

enum activity runtimes_judge_wait(struct runtimes *runtimes, uint32_t stack_id)
{
    struct id_list stack = profile_stack(runtimes->profile, stack_id);
    enum role role = ROLE_NONE;
    for (uint32_t i = stack.count; i--;) {
        struct id_list chain = profile_chain(runtimes->profile, stack.ids[i]);
        for (uint32_t j = chain.count; j--;)
            role = combine(role, role_of(runtimes, chain.ids[j]));
    }
    return role == ROLE_PARKS         ? ACTIVITY_IDLE
           : role == ROLE_POLLS_TASKS ? ACTIVITY_BLOCKING_WORKER
                                      : ACTIVITY_BLOCKED;
}
