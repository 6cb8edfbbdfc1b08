/*
 * Surviving a file that is cut short while it is mapped. Touching its lost pages raises SIGBUS; the
 * handler puts zeros there, which the decoder takes for damage, and counts the fault. Whatever was
 * worked out while the count changed must be thrown away.
 */
#ifndef SERVE_FAULTS_H
#define SERVE_FAULTS_H

/* Installs the handler for the whole process, which is why the library cannot do it. */
void faults_survive(void);

unsigned faults_count(void);

#endif
