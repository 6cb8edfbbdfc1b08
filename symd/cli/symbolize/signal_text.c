#include "symd/cli/symbolize/signal_text.h"

/* Not those of <signal.h>, which are this machine's. */
enum {
    ILL = 4,
    BUS = 7,
    FPE = 8,
    SEGV = 11,
    FROM_KERNEL = 0x80,
};

void put_signal_name(struct text *out, int number)
{
    static const char *const names[] = {
        NULL,   "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
        "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
        "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"};
    if (number > 0 && (size_t)number < COUNT_OF(names))
        text_format(out, "SIG%s", names[number]);
    else
        text_format(out, "signal %d", number);
}

bool signal_has_address(const struct core_signal *signal)
{
    int number = signal->number;
    return signal->has_details && signal->code > 0 && signal->code < FROM_KERNEL &&
           (number == ILL || number == BUS || number == FPE || number == SEGV);
}

static const char *fault_of(const struct core_signal *signal)
{
    static const struct {
        int number, code;
        const char *text;
    } faults[] = {
        {SEGV, 1, "nothing is mapped at"},
        {SEGV, 2, "no such access is allowed at"},
        {BUS, 1, "misaligned access at"},
        {BUS, 2, "the mapped file has no page for"},
        {FPE, 1, "integer division by zero or overflow at"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].number == signal->number && faults[i].code == signal->code)
            return faults[i].text;
    return "at";
}

void put_signal_reason(struct text *out, const struct core_signal *signal, int32_t pid)
{
    if (signal_has_address(signal)) {
        text_format(out, " (%s ", fault_of(signal));
        text_hex(out, signal->address, 0);
        text_char(out, ')');
    } else if (signal->has_details && signal->code <= 0 && signal->sender == pid) {
        text_string(out, " (which it raised itself)");
    } else if (signal->has_details && signal->code <= 0 && signal->sender > 0) {
        text_format(out, " (from process %d)", signal->sender);
    }
}
