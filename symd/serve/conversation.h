/*
 * JSON Lines with one client: requests from one descriptor, and their replies, in order, to
 * another. Each conversation has a thread to itself, so waiting for its client delays nobody.
 */
#ifndef SERVE_CONVERSATION_H
#define SERVE_CONVERSATION_H

#include "symd/serve/service.h"

/*
 * Answers until the input ends, or until the service stops and all that had been sent by then is
 * answered. A socket is passed as both descriptors. False if the client went away, or on an error.
 */
bool converse(struct service *service, int input, int output, struct symd_error *error);

#endif
