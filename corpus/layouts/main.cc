// The program whose debug information the tests lay out in every way. SEED makes other builds.
#include "ledger.h"

#ifndef SEED
#define SEED 1
#endif

int main(int argc, char **)
{
    ledger::Book<8> book;
    for (int i = 0; i < 8; i++)
        book.entries[i] = {argc * 1000L + i + SEED, i};
    return (book.owed(argc) + ledger::audit(book, argc + 30) + ledger::reopen(book)) % 2;
}
