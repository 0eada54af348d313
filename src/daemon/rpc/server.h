/* The daemon's socket. It accepts clients, and hands each request to the module that serves it. */
#pragma once

#include "daemon/common/storage.h"
#include "daemon/gpus/machine.h"
#include "daemon/rpc/connection.h"

typedef struct Server Server;

/* Without time shares, it serves only the daemon's own user. */
Server *server_new(const Basics *basics, const LocalMachine *local, Storage *storage,
                   TimeShares *time_shares, Error *error);
/* Stops listening, and sends what it can of the replies that are under way. Accepts NULL. */
void server_destroy(Server *server);

/* The texts must be literals, and the context must last as long as the server. */
typedef struct {
    const char *request;
    Handler *handle;
    void *context;
    const char *roots_alone; /* what it does, if other users may not; or NULL */
    bool after_commit;       /* it is first called once the turn's changes are stored */
    bool can_return;         /* it only waits, so its client can be sent away to ask again */
} Route;

void server_route(Server *server, Route route);

bool server_has_parked_request(const Server *server);
/* Right after a commit: answers the requests that wait for nothing else. */
void server_send_receipts(Server *server);
/* After a commit and the acts that follow from it: resumes each parked request. */
void server_resume(Server *server);
/* Sends a parked client its reply now, with the descriptor, which is taken over. */
void server_answer_with(Connection *connection, int fd);

/* Whether that client may wait on its connection for as long as it takes. */
bool server_has_seat(const Connection *connection, Error *error);

/* The first of them, or NULL. Each leads to the `next`. */
Connection *server_connections(const Server *server);
/* When it last had a client, by clock_ms(). */
int64_t server_last_used_ms(const Server *server);
/* Whether someone has removed its socket's file, so that no client can reach it. */
bool server_is_cut_off(const Server *server);
/* Listens on a new socket in place of that one. The clients that it has stay connected. */
bool server_listen(Server *server, Error *error);
