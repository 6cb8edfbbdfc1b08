/*
 * What the profile of some recordings will lack. The examiner watches an ordinary session: start it
 * before that, and finish it once the session is resolved.
 */
#ifndef DOCTOR_RECORDING_H
#define DOCTOR_RECORDING_H

#include "symd/doctor/chains.h"
#include "symd/doctor/findings.h"
#include "symd/session/session.h"

/* Samples of one module. */
struct module_weight {
    uint64_t self;
    uint64_t total;
    uint64_t unnamed_self;
    uint64_t unnamed_total;
};

/* It must stay where it is. It borrows the findings and the session. */
struct examiner {
    struct observer observer; /* with this in the session's options, files are decoded in full */
    struct findings *findings;
    struct session *session;
    bool *lacks_build_ids;         /* by recording: of files that have them */
    struct module_weight *weights; /* by module */
    uint64_t samples;              /* of the selected event */
    struct chain_survey chains;
};

void examiner_start(struct examiner *examiner, struct findings *findings, struct session *session);

/*
 * Call both, in this order, once the session is resolved. The first only reads the profile, so
 * others may do so meanwhile. The second looks at the sampled functions, which costs little.
 */
void examiner_survey(struct examiner *examiner);
void examiner_finish(struct examiner *examiner);
void examiner_free(struct examiner *examiner);

#endif
