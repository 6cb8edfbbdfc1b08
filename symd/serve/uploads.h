/* The routes for publishers. */
#ifndef SERVE_UPLOADS_H
#define SERVE_UPLOADS_H

#include "symd/serve/exchange.h"

/* PUT /v1/publish[/NAME], or PUT /buildid/ID/KIND. */
bool upload_prepare(struct exchange *exchange, struct symd_error *error);
enum MHD_Result upload_answer(struct exchange *exchange);

/* GET /v1/publish?build_id=ID */
enum MHD_Result upload_list_digests(struct exchange *exchange);

#endif
