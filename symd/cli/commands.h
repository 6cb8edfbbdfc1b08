/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

/* For those that run another command, as a shell reports them. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

int command_addr2line(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_cache(int argc, char **argv);
int command_cxxfilt(int argc, char **argv);
int command_demangle(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_exec(int argc, char **argv);
int command_llvm_addr2line(int argc, char **argv);
int command_llvm_symbolizer(int argc, char **argv);
int command_lookup(int argc, char **argv);
int command_pack(int argc, char **argv);
int command_perf(int argc, char **argv);
int command_perf_to_profile(int argc, char **argv);
int command_record(int argc, char **argv);
int command_rustfilt(int argc, char **argv);
int command_publish(int argc, char **argv);
int command_serve(int argc, char **argv);
int command_symbolize(int argc, char **argv);
int command_verify(int argc, char **argv);
int command_where(int argc, char **argv);

#endif
