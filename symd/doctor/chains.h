/* Whether the call chains of a resolved profile lead all the way to where their threads began. */
#ifndef DOCTOR_CHAINS_H
#define DOCTOR_CHAINS_H

#include "symd/profile/profile.h"

/* Counts of samples. Those wholly in the kernel, or whose end has no name, cannot be judged. */
struct chain_survey {
    uint64_t judged;
    uint64_t broken;
    uint64_t at_limit;    /* those of the broken that are as long as the kernel allows */
    uint32_t worst_frame; /* where most of the broken ones end */
    uint64_t before_main; /* of all samples: in the dynamic loader, or in the kernel alone */
};

/* False if out of memory. */
bool survey_chains(struct chain_survey *survey, const struct profile *profile);

#endif
