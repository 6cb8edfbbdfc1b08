#include "symd/base/memory.h"

__attribute__((weak)) bool heap_has_huge_pages(void)
{
    return false;
}
