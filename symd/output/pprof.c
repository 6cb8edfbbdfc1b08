/* The pprof encoder as one of the writers. */
#include "symd/catalog/profile.h"
#include "symd/output/pprof_encoder.h"
#include "symd/output/writer.h"

bool write_pprof(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(public_profile_free) struct symd_profile catalog;
    struct pprof_options options = {view->keep_other_events, view->weigh_by_period, view->threads};
    return public_profile_make(&catalog, profile) && pprof_encode(&catalog, options, sink);
}
