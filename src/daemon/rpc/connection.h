/* One client of the daemon. It sends a request, then awaits the reply. No client is ever waited
 * for: what it does not read yet is kept for it. */
#pragma once

#include <sys/socket.h>

#include "base/message.h"
#include "daemon/common/time_share.h"

typedef struct Connection Connection;

typedef enum {
    REPLY_REFUSED, /* with the error */
    REPLY_READY,
    REPLY_LATER, /* see connection_park() */
} Reply;

/* Reads connection->request, and adds to connection->reply. */
typedef Reply Handler(void *context, Connection *connection, Error *error);

/* A request that is answered later. */
typedef struct {
    Handler *resume; /* is called after each commit, until it no longer gives REPLY_LATER */
    void *context;
    /* If not NULL, is called once the request is over, however that came about. */
    void (*release)(void *context, bool client_left);
    bool keeps_seat; /* it may last long, and only on this connection: see seats.h */
    bool is_receipt; /* its reply says only that the commit is made, so no act need come first */
} Parking;

struct Connection {
    char *user; /* from the kernel, never from a request */
    struct ucred peer;
    bool in_charge;        /* it is the daemon's own user, who may do anything */
    TimeShare *time_share; /* NULL for that one */
    Message request;
    Message reply;
    int64_t asked_ms;
    int reserved_cluster;    /* an id that it has been promised, or 0 */
    Connection *prev, *next; /* among all of the server's */

    /* For server.c and throttle.c: */
    void *server;
    Parking parking;
    int fd;
    int fd_to_pass; /* with the next bytes, or -1 */
    struct event *readable;
    struct event *writable;
    Buf input;
    Buf output;
    size_t output_sent;
    int64_t active_ms; /* when bytes last came or went */
    bool can_return;   /* its request is a wait, which the client can as well make again later */
    bool paused;       /* it is not read from, since its user's time is spent */
};

/* It takes over the socket. `on_readable` gets the connection as its context. */
Connection *connection_new(struct event_base *loop, int fd, event_callback_fn on_readable);
void connection_destroy(Connection *connection, bool client_left);

/* Returns REPLY_LATER. */
Reply connection_park(Connection *connection, Parking parking);
/* Tells a parked client something, before its reply. */
void connection_notify(Connection *connection, const char *text);
/* Sends connection->reply, which ends the request. */
void connection_answer(Connection *connection);
