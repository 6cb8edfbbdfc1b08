#include "symd/cli/record/perf_command.h"

#include "symd/base/file.h"
#include "symd/cli/common/console.h"
#include "symd/cli/record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Rust's frames outgrow perf's 8 KiB. Compression takes most of the rest away again. */
#define STACK_DUMPS "dwarf,32768"

/* With "k", perf fails where it may not see the kernel, instead of recording nothing. */
#define STACK_AT_SWITCH "context-switches/period=1/k"

#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_UNWIND_DUMPS true
#else
#define CAN_UNWIND_DUMPS false
#endif

enum {
    KIB = 1 << 10,
    PERFS_BUFFER = 512 * KIB, /* each of these is for one processor */
    LARGEST_BUFFER = 16 * KIB * KIB,
    ALL_BUFFERS = 256 * KIB * KIB,
};

/* What is asked of perf, until it refuses. */
struct plan {
    bool has_counter;
    bool sees_kernel;
    bool has_ids_in_mappings;
    bool is_compressed;
    uint64_t buffer;
};

/* The number in a file of /proc or /sys. */
static long read_setting(const char *path, long otherwise)
{
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    char text[32] = {0};
    return file >= 0 && read(file, text, sizeof text - 1) > 0 ? strtol(text, NULL, 10) : otherwise;
}

/* A counter beats the timer where it gives exact addresses, which virtual machines seldom do. */
static bool has_precise_counter(void)
{
    static const char *const cores[] = {"cpu", "cpu_core"};
    for (size_t i = 0; i < COUNT_OF(cores); i++) {
        AUTO_FREE char *path = string_format("%s/bus/event_source/devices/%s/caps/max_precise",
                                             getenv("SYSFS_PATH") ?: "/sys", cores[i]);
        if (read_setting(path, 0) > 0)
            return true;
    }
    return false;
}

/* perf's own buffer holds 16 stack dumps, so a burst of them would be lost. */
static uint64_t allowed_buffer(void)
{
    uint64_t all = ALL_BUFFERS, size = LARGEST_BUFFER;
    struct rlimit locked;
    if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &locked) == 0)
        all = min_u64(all, locked.rlim_cur);
    while (size > PERFS_BUFFER && size * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) > all)
        size /= 2;
    return size;
}

static void add_words(struct perf_command *command, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector_push(&command->words, words[i]);
}

#define ADD(command, ...)                             \
    add_words(command, (const char *[]){__VA_ARGS__}, \
              sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))

static const char *perf_program(void)
{
    const char *chosen = getenv("PERF");
    return chosen && *chosen ? chosen : "perf";
}

static void compose(struct perf_command *command, const struct plan *plan,
                    const struct perf_request *request)
{
    unsigned open = ~request->decided;
    command->words.count = 0;
    ADD(command, perf_program(), "record", "-o", request->output);
    if (open & TOPIC_EVENT)
        ADD(command, "-e", plan->has_counter ? "cycles:P" : "cpu-clock");
    if (open & TOPIC_RATE)
        ADD(command, "-F", "999"); /* out of step with what runs every millisecond */
    if (open & TOPIC_STACKS)
        ADD(command, "--call-graph",
            request->has_frame_pointers || !CAN_UNWIND_DUMPS ? "fp" : STACK_DUMPS);
    if (!plan->sees_kernel) /* perf leaves out its samples unasked, but not its call chains */
        ADD(command, "--user-callchains");
    if ((open & TOPIC_BUFFER) && plan->buffer > PERFS_BUFFER) {
        snprintf(command->buffer_size, sizeof command->buffer_size, "%juM",
                 (uintmax_t)(plan->buffer / KIB / KIB));
        ADD(command, "-m", command->buffer_size);
    }
    if (open & TOPIC_CLOCK)
        ADD(command, "-k", "mono"); /* gives the time of day, and is the clock of jitdump files */
    /* Without ids in the mappings, a compressed recording would have none. */
    if ((open & TOPIC_COMPRESSION) && plan->is_compressed && plan->has_ids_in_mappings)
        ADD(command, "-z");
    ADD(command, plan->has_ids_in_mappings ? "--buildid-mmap" : "--no-buildid-cache");
    ADD(command, "--no-bpf-event"); /* waiting for its thread takes perf a second */
    add_words(command, request->flags.items, request->flags.count);
    if (request->wants_waits &&
        plan->sees_kernel) /* last, since the first event is the one that is shown */
        ADD(command, "-e", STACK_AT_SWITCH);
    if (request->wants_waits)
        ADD(command, "--switch-events");
    if (request->pids)
        ADD(command, "-p", request->pids);
    if (*request->command)
        ADD(command, "--");
    for (char *const *word = request->command; *word; word++)
        ADD(command, *word);
    ADD(command, NULL);
}

static bool says(const char *complaint, const char *words)
{
    return strcasestr(complaint, words) != NULL;
}

static bool is_refusal(const char *complaint)
{
    return says(complaint, "paranoid") || says(complaint, "permission") ||
           says(complaint, "not permitted");
}

/* Takes back what perf complains of. False if nothing is left to take back. */
static bool give_way(struct plan *plan, const char *complaint)
{
    if (plan->buffer > PERFS_BUFFER &&
        (says(complaint, "mapping pages") || says(complaint, "failed to mmap")))
        plan->buffer /= 4;
    else if (plan->has_ids_in_mappings &&
             (says(complaint, "build id") || says(complaint, "option `buildid-mmap")))
        plan->has_ids_in_mappings = false;
    else if (plan->is_compressed && (says(complaint, "`z'") || says(complaint, "compression")))
        plan->is_compressed = false;
    else if (plan->sees_kernel && is_refusal(complaint))
        plan->sees_kernel = false;
    else if (plan->has_counter)
        plan->has_counter = false;
    else
        return false;
    return true;
}

static void explain_absence(const char *cause)
{
    struct utsname system;
    uname(&system);
    console_message("cannot run %s: %s; install it with 'sudo apt install linux-perf' on Debian, "
                    "'sudo apt install linux-tools-%s' on Ubuntu or 'sudo dnf install perf' on "
                    "Fedora, or set PERF to its path",
                    perf_program(), cause, system.release);
}

/* Whether perf works at all tells a process that is out of reach from a machine that is closed. */
static void explain_refusal(const struct perf_request *request)
{
    long level = read_setting("/proc/sys/kernel/perf_event_paranoid", 2);
    AUTO_TEXT struct text ignored = {0};
    const char *alone[] = {perf_program(), "record", "--no-bpf-event", "-e", "cpu-clock", "-o",
                           "/dev/null",    "--",     "true",           NULL};
    if (request->pids && child_capture(alone, &ignored) == 0)
        console_message("perf may not record process %s, which has other rights than you; run "
                        "this with sudo",
                        request->pids);
    else if (level > 2)
        console_message("perf may not record, since kernel.perf_event_paranoid is %ld; run 'sudo "
                        "sysctl kernel.perf_event_paranoid=1'",
                        level);
    else
        console_message("perf may not record, though kernel.perf_event_paranoid is %ld; in a "
                        "container, add '--cap-add PERFMON' to 'docker run'; elsewhere run 'sudo "
                        "sysctl kernel.perf_event_paranoid=1', or this with sudo",
                        level);
}

static void explain_failure(const struct perf_request *request, char *complaint)
{
    if (says(complaint, "not found")) { /* the scripts of Debian and Ubuntu that look for it */
        explain_absence("there is none for this kernel");
    } else if (says(complaint, "mapping pages")) {
        console_message("perf may not lock the memory for its buffers; end other recordings, or "
                        "run 'sudo sysctl kernel.perf_event_mlock_kb=16384'");
    } else if (is_refusal(complaint)) {
        explain_refusal(request);
    } else {
        for (char *at = complaint; (at = strchr(at, '\n'));)
            *at = ' ';
        console_message("perf cannot record here: %.400s", complaint);
    }
}

bool perf_command_choose(struct perf_command *command, const struct perf_request *request)
{
    struct plan plan = {
        /* Waits are added to running time, which a timer measures directly. */
        .has_counter = !request->wants_waits && has_precise_counter(),
        .sees_kernel = true,
        .has_ids_in_mappings = true,
        .is_compressed = true,
        .buffer = allowed_buffer(),
    };
    /* The user's flags are left out: they may write files or wait, and perf explains them best. */
    const struct perf_request trial = {"/dev/null", request->pids, (char *[]){"true", NULL},
                                       .wants_waits = request->wants_waits,
                                       .has_frame_pointers = request->has_frame_pointers};
    for (;;) {
        AUTO_TEXT struct text complaint = {0};
        compose(command, &plan, &trial);
        int status = child_capture(command->words.items, &complaint);
        if (status == 0)
            break;
        if (status < 0) {
            explain_absence(strerror(errno));
            return false;
        }
        text_terminated(&complaint);
        if (!give_way(&plan, complaint.data)) {
            explain_failure(request, complaint.data);
            return false;
        }
    }
    if (request->wants_waits && !plan.sees_kernel)
        console_message("waits will have their lengths but no stacks, since perf may not look into "
                        "the kernel; run 'sudo sysctl kernel.perf_event_paranoid=1'");
    compose(command, &plan, request);
    return true;
}

void perf_command_free(struct perf_command *command)
{
    vector_free(&command->words);
}
