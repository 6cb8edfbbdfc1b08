#include "symd/resolve/cause.h"

#define TRUST_OR_RECORD "pass --trust-paths if it is the same, or record with --buildid-mmap"

static const struct cause_text texts[CAUSE_COUNT] = {
    [CAUSE_NOT_FOUND] = {"not_found", "no file with the recorded build-id was found",
                         "add the file, or the tarball from 'perf archive', to the inputs"},
    [CAUSE_OTHER_BUILD] = {"other_build",
                           "the file at this path is another build than the one that ran",
                           "add that build, or the tarball from 'perf archive', to the inputs"},
    [CAUSE_NO_ID_MISSING] = {"no_build_id_missing",
                             "the recording has no build-id, and the file is not here",
                             "pass --trust-paths with --sysroot, or record with --buildid-mmap"},
    [CAUSE_NO_ID_CHANGED] =
        {"no_build_id_changed",
         "the recording has no build-id, and the file was changed or linked since",
         TRUST_OR_RECORD},
    [CAUSE_NO_ID_OTHER_MACHINE] = {"no_build_id_other_machine",
                                   "the recording has no build-id, and may be from another "
                                   "machine or kernel",
                                   TRUST_OR_RECORD},
    [CAUSE_AMBIGUOUS] = {"ambiguous_path", "several files had this path during the recording",
                         TRUST_OR_RECORD},
    [CAUSE_NO_BUILD_FITS] = {"no_build_fits",
                             "the profile has no build-id, and its addresses fit no build at that "
                             "path or in the cache",
                             "add the build that ran to the inputs"},
    [CAUSE_TOO_FEW_CALLS] = {"too_few_calls",
                             "the profile has no build-id, and too few addresses to confirm a file",
                             "add the file to the inputs, or pass --trust-paths"},
    [CAUSE_SEVERAL_BUILDS_FIT] =
        {"several_builds_fit", "the profile has no build-id, and its addresses fit several builds",
         "add the build that ran to the inputs"},
    [CAUSE_UNREADABLE] = {"unreadable", "the file is unreadable, damaged or not ELF",
                          "check its permissions, or add a good copy to the inputs"},
    [CAUSE_NO_EXECUTABLE] = {"no_executable", "only its debug file was found",
                             "add the program or library itself to the inputs"},
    [CAUSE_STRIPPED] = {"stripped", "the symbols were stripped",
                        "install the debug package, or pass --debug-dir or --fetch"},
    [CAUSE_NO_SYMBOL] = {"no_symbol", "no symbol covers these addresses",
                         "they are often junk from code without frame pointers"},
    [CAUSE_KERNEL_NOT_FOUND] =
        {"kernel_not_found", "no symbols of this kernel were found",
         "add the tarball from 'perf archive', or the vmlinux, to the inputs"},
    [CAUSE_KERNEL_NO_ID] = {"kernel_no_build_id",
                            "the recording has no build-id, and may be of another kernel",
                            TRUST_OR_RECORD},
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
