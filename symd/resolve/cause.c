#include "symd/resolve/cause.h"

/* Every fix must work however perf was run; a test follows each. */
#define ADD_THAT_BUILD "add the build that ran to the inputs"
#define ADD_OR_TRUST ADD_THAT_BUILD ", or pass --trust-paths if this is it"
#define PACK_THERE "run 'symd pack' on the machine that made the recording"

static const struct cause_text texts[CAUSE_COUNT] = {
    [CAUSE_NOT_FOUND] = {"not_found", "no file with the recorded build-id was found",
                         "add the file to the inputs, or " PACK_THERE},
    [CAUSE_OTHER_BUILD] = {"other_build",
                           "the file at this path is another build than the one that ran",
                           ADD_THAT_BUILD},
    [CAUSE_NO_ID_MISSING] = {"no_build_id_missing",
                             "the recording has no build-id for it, and nothing is at its path",
                             ADD_THAT_BUILD},
    [CAUSE_NO_ID_CHANGED] =
        {"no_build_id_changed",
         "the recording has no build-id for it, and the file at its path is another or has changed",
         ADD_OR_TRUST},
    [CAUSE_NO_ID_OTHER_MACHINE] = {"no_build_id_other_machine",
                                   "the recording has no build-id for it, and may be from another "
                                   "machine or kernel",
                                   ADD_OR_TRUST},
    [CAUSE_AMBIGUOUS] = {"ambiguous_path",
                         "several files had this path, as in a container or after a rebuild",
                         ADD_OR_TRUST},
    [CAUSE_MEMORY_FILE] = {"memory_file", "this program was loaded from a memfd, which is gone",
                           ADD_THAT_BUILD},
    [CAUSE_NO_BUILD_FITS] = {"no_build_fits",
                             "the profile has no build-id, and its addresses fit no build at that "
                             "path or in the cache",
                             ADD_THAT_BUILD},
    [CAUSE_TOO_FEW_CALLS] = {"too_few_calls",
                             "the profile has no build-id, and too few addresses to confirm a file",
                             "add the file to the inputs, or pass --trust-paths"},
    [CAUSE_SEVERAL_BUILDS_FIT] =
        {"several_builds_fit", "the profile has no build-id, and its addresses fit several builds",
         ADD_THAT_BUILD},
    [CAUSE_UNREADABLE] = {"unreadable", "the file is unreadable, damaged or not ELF",
                          "check its permissions, or add a good copy to the inputs"},
    [CAUSE_NO_EXECUTABLE] = {"no_executable", "only its debug file was found",
                             "add the program or library itself to the inputs"},
    [CAUSE_STRIPPED] = {"stripped", "the symbols were stripped",
                        "install the debug package, or pass --debug-dir or --fetch"},
    [CAUSE_NO_SYMBOL] = {"no_symbol", "no symbol covers these addresses",
                         "they are often junk from code without frame pointers"},
    [CAUSE_KERNEL_NOT_FOUND] = {"kernel_not_found", "no symbols of this kernel were found",
                                "add its vmlinux to the inputs, or " PACK_THERE},
    [CAUSE_KERNEL_NO_ID] = {"kernel_no_build_id",
                            "the recording has no build-id, and may be of another kernel",
                            PACK_THERE ", or add its vmlinux to the inputs"},
    [CAUSE_VDSO_NO_ID] = {"kernel_no_build_id",
                          "the recording has no build-id for it, and may be of another kernel",
                          PACK_THERE},
    [CAUSE_KERNEL_HIDDEN] = {"kernel_hidden", "the kernel's addresses are hidden",
                             "run 'sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1' "
                             "before recording and reading"},
    [CAUSE_KERNEL_MODULE_MOVED] =
        {"kernel_module_moved", "the kallsyms at hand is from another boot, or lacks this module",
         "add the module's .ko file to the inputs"},
    [CAUSE_VDSO_STRIPPED] = {"stripped", "the vdso names only its entry points",
                             "install the kernel's debug package"},
    [CAUSE_JIT_NOT_IN_MAP] = {"not_in_perf_map", "the map does not list these addresses",
                              "have the runtime write a whole map before it exits"},
    [CAUSE_JIT_NO_MAP] = {"no_perf_map", "this code was generated at run time, and has no map",
                          "have the runtime write perf-PID.map, and add that to the inputs"},
    [CAUSE_JIT_OTHER_PROCESS] = {"other_perf_map", "the map at this path may be another process's",
                                 "add the right map to the inputs, or pass --trust-paths"},
    [CAUSE_JIT_NO_DUMP] =
        {"no_jitdump",
         "this code was generated at run time, and its jitdump is missing or of another run",
         "add the jit-PID.dump of this run to the inputs"},
    [CAUSE_JIT_REUSED] =
        {"jit_address_reused",
         "these addresses held several functions, and the jitdump cannot tell which one ran",
         "record into a file, with 'perf record -k 1'"},
    [CAUSE_REMAPPED] =
        {"remapped",
         "this code is in anonymous memory where a library was, which was remapped or unloaded",
         "if it was remapped, as for huge pages, pass --trust-paths"},
    [CAUSE_GUEST] = {"guest", "this code ran in a virtual machine or hypervisor",
                     "record inside that machine"},
    [CAUSE_NO_MAPPING] = {"no_mapping", "call chains break off at addresses where no code is",
                          "build with frame pointers (-C force-frame-pointers=yes, "
                          "-fno-omit-frame-pointer)"},
};

const struct cause_text *cause_text(enum cause cause)
{
    return &texts[cause];
}
