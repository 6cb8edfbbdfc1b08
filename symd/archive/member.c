#include "symd/archive/member.h"

#include "symd/base/size.h"

bool member_fits(struct symd_member *member, uint64_t size)
{
    if (add_saturating(*member->total, size) <= member->limit)
        return true;
    return fail(&member->error, SYMD_ERROR_LIMIT, "%s: unpacks to more than the limit of %s; %s",
                member->name, size_format(member->limit).text,
                member->limit_advice ?: "'symd cache add --max-unpacked SIZE' takes a larger one");
}

static ptrdiff_t fill(struct symd_member *member, void *buffer, size_t size)
{
    if (member->error.status != SYMD_OK)
        return -1;
    if (member->has_ended || size == 0)
        return 0;
    ptrdiff_t count = member->fill(member, buffer, size);
    if (count < 0 || !member_fits(member, (uint64_t)count))
        return -1;
    *member->total += (uint64_t)count;
    member->has_ended = count == 0;
    return count;
}

void member_begin(struct symd_member *member)
{
    for (ptrdiff_t count; (count = fill(member, member->start + member->start_size,
                                        sizeof member->start - member->start_size)) > 0;)
        member->start_size += (size_t)count;
}

const char *symd_member_name(const struct symd_member *member)
{
    return member->name;
}

const void *symd_member_start(const struct symd_member *member, size_t *size)
{
    *size = member->start_size;
    return member->start;
}

ptrdiff_t symd_member_read(struct symd_member *member, void *buffer, size_t size,
                           struct symd_error *error)
{
    size_t ready = min_u64(size, member->start_size - member->start_taken);
    if (ready) {
        memcpy(buffer, member->start + member->start_taken, ready);
        member->start_taken += ready;
        return (ptrdiff_t)ready;
    }
    ptrdiff_t count = fill(member, buffer, size);
    if (count < 0 && error)
        *error = member->error;
    return count;
}

bool member_drain(struct symd_member *member, struct symd_error *error)
{
    uint8_t discarded[16 << 10];
    ptrdiff_t count;
    do
        count = symd_member_read(member, discarded, sizeof discarded, error);
    while (count > 0);
    return count == 0;
}

void member_fail_damaged(struct symd_member *member, const char *cause)
{
    if (member->parent->error.status != SYMD_OK)
        member->error = member->parent->error;
    else
        error_set(&member->error, SYMD_ERROR_DAMAGED,
                  "%s: damaged or truncated archive (%s); copy or make it again",
                  member->parent->name, cause);
}
