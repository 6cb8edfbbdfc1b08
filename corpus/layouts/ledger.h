// Inline functions that two units use, so that dwz has entries to move to a shared file.
#pragma once

namespace ledger
{

struct Entry {
    long amount;
    int day;

    long interest(int today) const
    {
        return amount * (today - day) / 365;
    }
};

template <int Size> struct Book {
    Entry entries[Size];

    template <typename Visit> void each(Visit visit) const
    {
        for (const Entry &entry : entries)
            visit(entry);
    }

    long owed(int today) const
    {
        long sum = 0;
        each([&](const Entry &entry) { sum += entry.amount + entry.interest(today); });
        return sum;
    }
};

long audit(const Book<8> &book, int today);
long reopen(const Book<8> &book);

} // namespace ledger
