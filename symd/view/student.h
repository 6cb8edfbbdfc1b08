/* Student's t test, in plain arithmetic, since loading libm would slow every start of symd. */
#ifndef SYMD_VIEW_STUDENT_H
#define SYMD_VIEW_STUDENT_H

#include "symd/base/common.h"

/*
 * Whether chance gives a `difference` this large, of either sign, less often than `risk`. Its
 * `variance` was estimated with `freedom` degrees of freedom, of which there are at least two.
 */
bool student_is_significant(double difference, double variance, size_t freedom, double risk);

#endif
