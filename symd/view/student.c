#include "symd/view/student.h"

/*
 * For an even n, and x = n / (n + t^2), the chance of staying within t is
 *
 *     sqrt(1 - x) * (1 + 1/2 x + 3/8 x^2 + ...), with n / 2 terms.
 *
 * Squaring both sides spares the root. An odd n gives up one degree, which errs on the safe side.
 */
bool student_is_significant(double difference, double variance, size_t freedom, double risk)
{
    if (difference == 0)
        return false;
    size_t terms = freedom / 2;
    double spread = 2 * (double)terms * variance;
    double x = spread / (spread + difference * difference);
    double sum = 0, term = 1;
    for (size_t k = 1; k <= terms; k++) {
        sum += term;
        term *= x * (double)(2 * k - 1) / (double)(2 * k);
    }
    return (1 - x) * sum * sum > (1 - risk) * (1 - risk);
}
