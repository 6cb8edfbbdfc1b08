/* For `symd lookup`: addresses as a process had them, and the frames of its backtraces. */
#ifndef CLI_RUN_TIME_H
#define CLI_RUN_TIME_H

#include "symd/cli/lookup/address_list.h"
#include "symd/formats/log/log.h"

/* Sets the rules' slide from where the module's first byte was. */
void slide_from_base(struct address_rules *rules, uint64_t base);

/* The same from a copy of /proc/PID/maps. False after a message. */
bool slide_from_maps(struct address_rules *rules, const char *path);

/* What a line of a backtrace says, beyond what address_list_add_line() can see. */
struct pasted_frame {
    bool is_remark; /* a heading or the like, with nothing to look up */
    bool is_return;
    bool is_own; /* not known to be in another module */
    bool has_address;
    uint64_t address; /* in the process */
    bool counts_from_base;
    uint64_t offset;
};

/* All false for any other line. The rules may lack their module yet. */
struct pasted_frame read_pasted_frame(struct log_reader *reader, const struct address_rules *rules,
                                      const char *line);

/* Like address_list_add_line(), for a line that has been through read_pasted_frame(). */
bool address_list_add_frame(address_list *list, const struct address_rules *rules,
                            const struct pasted_frame *frame, char *line, struct symd_error *error);

#endif
