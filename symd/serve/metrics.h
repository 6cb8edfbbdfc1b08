/* A service's figures, for its operator. */
#ifndef SERVE_METRICS_H
#define SERVE_METRICS_H

#include "symd/serve/service.h"

/* As the member "stats". */
void metrics_write_stats(struct service *service, struct json_writer *json);

/* The same and more, in Prometheus's text format. */
void metrics_write_prometheus(struct service *service, struct text *out);

#endif
