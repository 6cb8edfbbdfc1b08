// Has a local function, a cold part, and code in a section of its own, as kernel modules do.
#include "ledger.h"

namespace ledger
{

__attribute__((noinline)) static long round_down(long amount)
{
    return amount - amount % 100;
}

long audit(const Book<8> &book, int today)
{
    long owed = book.owed(today);
    if (owed < 0)
        __builtin_trap();
    return round_down(owed) + round_down(book.entries[1].interest(today));
}

__attribute__((section(".init.text"))) long reopen(const Book<8> &book)
{
    return book.owed(365) / 2;
}

} // namespace ledger
