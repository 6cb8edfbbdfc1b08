/* Whether the call chains of a resolved profile lead all the way to where their threads began. */
#ifndef DOCTOR_CHAINS_H
#define DOCTOR_CHAINS_H

#include "symd/profile/profile.h"

/* Counts of samples. Those wholly in the kernel cannot be judged, nor most that end in no name. */
struct chain_survey {
    uint64_t judged;
    uint64_t broken;
    uint64_t at_limit;    /* those of the broken that are as long as the kernel allows */
    uint32_t worst_frame; /* where most of them end, in the module where most do */
    uint64_t in_worst_module;
    uint64_t before_main; /* of all samples: in the dynamic loader, or in the kernel alone */
};

struct chain_survey survey_chains(const struct profile *profile);

#endif
