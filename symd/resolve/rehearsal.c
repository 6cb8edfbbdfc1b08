#include "symd/resolve/rehearsal.h"

#include "symd/core/lookup.h"
#include "symd/core/symbolizer.h"
#include "symd/resolve/naming.h"

static void rehearse(void *context)
{
    struct rehearsal *rehearsal = context;
    lookup_rehearse(rehearsal->file, rehearsal->addresses.items, rehearsal->addresses.count,
                    &rehearsal->options, &rehearsal->is_over);
}

void rehearsal_start(struct rehearsal *rehearsal, const struct resolver *resolver,
                     const struct image *image, struct placement placement)
{
    size_t count =
        image->locations[LOCATION_SAMPLED].count + image->locations[LOCATION_RETURN_ADDRESS].count;
    if (resolver->options.symbolizer->options.threads < 2 ||
        !lookup_is_worth_rehearsing(image->file, count))
        return;
    assistant_wait(&rehearsal->assistant);
    rehearsal->addresses.count = 0;
    vector_each(location, &resolver->profile->locations)
        if (location->module == image->module &&
            !vector_push(&rehearsal->addresses,
                         location->offset - location->is_return_address + placement.bias))
            return;
    rehearsal->file = image->file;
    rehearsal->options = lookup_options_for(&resolver->options, placement);
    assistant_give(&rehearsal->assistant, rehearse, rehearsal);
}

void rehearsal_end(struct rehearsal *rehearsal)
{
    rehearsal->is_over = true;
    assistant_dismiss(&rehearsal->assistant);
    vector_free(&rehearsal->addresses);
    rehearsal->is_over = false;
}
