#include "daemon/rpc/server.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "base/account.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/shortage.h"
#include "base/socket.h"
#include "base/text.h"
#include "client/protocol.h"
#include "daemon/rpc/seats.h"
#include "daemon/rpc/throttle.h"

enum { ACCEPT_PAUSE_MS = 20 };

struct Server {
    const Basics *basics;
    const LocalMachine *local;
    Storage *storage;
    TimeShares *time_shares;
    int fd;
    char *path;
    ino_t inode;
    struct event *acceptable;
    int64_t accept_again_ms; /* 0 unless it has paused for want of descriptors */
    int64_t asked_ms;
    Route *routes;
    size_t route_count;
    Connection *connections;
    size_t connection_count;
    Seating seating;
};

static void close_connection(Connection *connection, bool client_left)
{
    Server *server = connection->server;
    DL_DELETE(server->connections, connection);
    server->connection_count--;
    connection_destroy(connection, client_left);
}

static void conclude(Connection *connection, Reply outcome, const Error *error)
{
    if (outcome == REPLY_LATER)
        return;
    const Server *server = connection->server;
    Message *reply = &connection->reply;
    if (outcome == REPLY_READY && reply->fields.length > MESSAGE_LIMIT - 4096) {
        message_clear(reply);
        message_add(reply, "error", "the answer is too large; ask for fewer jobs");
    } else if (outcome == REPLY_REFUSED) {
        message_clear(reply);
        message_add(reply, "error", error->message);
    }
    AUTO_FREE char *settings = xasprintf("%" PRIx64, local_settings(server->local)->fingerprint);
    message_add(reply, "settings", settings);
    connection_answer(connection);
}

static const Route *route_of(const Server *server, const Message *request)
{
    const char *name = message_get(request, "request");
    /* Any release may shut any other down: that is the way to replace a daemon. */
    const bool understood = text_equal(name, REQUEST_SHUTDOWN) ||
                            message_get_int(request, "protocol", 0) == PROTOCOL_VERSION;
    for (size_t i = 0; understood && i < server->route_count; i++)
        if (text_equal(server->routes[i].request, name))
            return &server->routes[i];
    return NULL;
}

static Reply handle(Connection *connection, Error *error)
{
    const Route *route = route_of(connection->server, &connection->request);
    connection->can_return = route && route->can_return;
    if (!route)
        error_set(error,
                  "the daemon, of allot " ALLOT_VERSION ", does not know this request; after "
                  "`allot shutdown` the next command starts a new one, and jobs run on");
    else if (route->roots_alone && !connection->in_charge)
        error_set(error, "only root may %s", route->roots_alone);
    else if (route->after_commit)
        return connection_park(connection, (Parking){route->handle, route->context});
    else
        return route->handle(route->context, connection, error);
    return REPLY_REFUSED;
}

static bool has_hung_up(const Connection *connection)
{
    struct pollfd client = {connection->fd};
    return poll(&client, 1, 0) > 0 && client.revents & POLLHUP;
}

/* False if the connection should be closed. */
static bool serve(Connection *connection)
{
    Server *server = connection->server;
    char chunk[65536];
    const ssize_t length = read(connection->fd, chunk, sizeof chunk);
    if (length <= 0)
        return length < 0 && (errno == EAGAIN || errno == EINTR);
    if (connection->parking.resume || connection->output.length)
        return false;
    connection->active_ms = clock_ms();
    buf_add_bytes(&connection->input, chunk, (size_t)length);
    Error error = {""};
    const FrameState state = throttle_has_room(connection, &error)
                                 ? message_unframe(&connection->input, &connection->request, &error)
                                 : FRAME_BAD;
    if (state == FRAME_PARTIAL)
        return true;
    /* Its client has given up, and may have said that nothing was done. */
    if (has_hung_up(connection))
        return false;
    const bool in_order = state == FRAME_WHOLE && !connection->input.length;
    buf_clear(&connection->input);
    connection->asked_ms = server->asked_ms = clock_ms();
    if (state == FRAME_WHOLE && !in_order)
        error_set(&error, "a request was followed by more bytes");
    conclude(connection, in_order ? handle(connection, &error) : REPLY_REFUSED, &error);
    return in_order;
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Connection *connection = context;
    if ((connection->paused = time_share_is_spent(connection->time_share))) {
        event_del(connection->readable);
        return;
    }
    AUTO(TimeCharge) charge = time_charge_to(connection->time_share);
    if (!serve(connection))
        close_connection(connection, true);
}

static bool admit(const Server *server, Connection *connection, Error *error)
{
    if (!socket_peer(connection->fd, &connection->peer))
        return error_system(error, "cannot tell who asks");
    if ((connection->in_charge = connection->peer.uid == geteuid())) {
        connection->user = xstrdup(server->basics->user);
        return true;
    }
    AUTO(Account) account = {0};
    if (!server->time_shares)
        return error_set(error, "this daemon is another user's");
    if (!account_of_uid(&account, connection->peer.uid, error))
        return false;
    connection->user = TAKE(account.name);
    connection->time_share = time_share_of(server->time_shares, connection->user);
    return throttle_admits(connection, error);
}

static bool make_room(Server *server)
{
    const size_t most = server->seating.connections;
    Connection *idler =
        server->connection_count < most ? NULL : seating_find_idler(server->connections);
    if (idler)
        close_connection(idler, false);
    return server->connection_count < most;
}

static void on_acceptable(evutil_socket_t listener, short what, void *context)
{
    (void)what;
    Server *server = context;
    const bool has_room = make_room(server);
    const int fd = has_room ? accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK) : -1;
    if (!has_room || (fd < 0 && shortage_stopped_call(errno))) {
        /* The client stays in the backlog, and the socket would stay readable. */
        event_del(server->acceptable);
        server->accept_again_ms = clock_ms() + ACCEPT_PAUSE_MS;
    }
    if (fd < 0)
        return;
    Connection *connection = connection_new(server->basics->loop, fd, on_readable);
    connection->server = server;
    DL_APPEND(server->connections, connection);
    server->connection_count++;
    Error error;
    if (!admit(server, connection, &error)) {
        conclude(connection, REPLY_REFUSED, &error);
        close_connection(connection, false);
    }
}

/* 0 if it is gone. */
static ino_t inode_of(const char *path, ino_t if_unknown)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : errno == ENOENT ? 0 : if_unknown;
}

bool server_listen(Server *server, Error *error)
{
    const int fd = home_listen(&server->basics->home);
    if (fd < 0)
        return error_system(error, "cannot listen in %s", server->basics->home.meeting);
    if (server->acceptable)
        event_free(server->acceptable);
    fd_close(&server->fd);
    server->fd = fd;
    server->inode = inode_of(server->path, 0);
    server->acceptable =
        event_new(server->basics->loop, fd, EV_READ | EV_PERSIST, on_acceptable, server);
    event_add(server->acceptable, NULL);
    return true;
}

Server *server_new(const Basics *basics, const LocalMachine *local, Storage *storage,
                   TimeShares *time_shares, Error *error)
{
    Server *server = NEW(Server);
    *server = (Server){basics,      local, storage,
                       time_shares, -1,    path_join(basics->home.meeting, HOME_SOCKET)};
    if (server_listen(server, error)) {
        server->seating = seating_for(server->fd);
        return server;
    }
    free(server->path);
    free(server);
    return NULL;
}

void server_destroy(Server *server)
{
    if (!server)
        return;
    if (!server_is_cut_off(server))
        home_remove_socket(&server->basics->home);
    event_free(server->acceptable);
    fd_close(&server->fd);
    for (Connection *each = server->connections, *next; each; each = next) {
        next = each->next;
        /* Left open until the process ends, which is how `allot shutdown` knows that it has. */
        fd_take(&each->fd);
        connection_destroy(each, false);
    }
    free(server->routes);
    free(server->path);
    free(server);
}

void server_route(Server *server, Route route)
{
    *PUSH(server->routes, server->route_count) = route;
}

static void complain_of_crowd(const Server *server, Error *error)
{
    error_set(error,
              "the daemon's limit on open files (`ulimit -Hn` where it was started) lets only %zu "
              "commands wait at once",
              server->seating.seats);
}

bool server_has_seat(const Connection *connection, Error *error)
{
    const Server *server = connection->server;
    if (seating_free(server->seating, server->connections))
        return true;
    complain_of_crowd(server, error);
    return error_set(error, "%s; queue jobs with `allot submit`", error->message);
}

/* A client of release 0.1 shows the error. A later one asks again. */
static void send_away_unseated(Server *server)
{
    size_t free_seats = seating_free(server->seating, server->connections);
    for (Connection *each = server->connections, *next; each; each = next) {
        next = each->next;
        if (!each->parking.resume || !each->can_return)
            continue;
        if (free_seats) {
            free_seats--;
            continue;
        }
        Error error;
        complain_of_crowd(server, &error);
        message_add(&each->reply, "error", error.message);
        message_add_int(&each->reply, "crowded", true);
        conclude(each, REPLY_READY, NULL);
        close_connection(each, false);
    }
}

bool server_has_parked_request(const Server *server)
{
    for (const Connection *each = server->connections; each; each = each->next)
        if (each->parking.resume)
            return true;
    return false;
}

static void resume(const Server *server, Connection *connection)
{
    AUTO(TimeCharge) charge = time_charge_to(connection->time_share);
    const Parking *parking = &connection->parking;
    Error error;
    Reply outcome = parking->resume(parking->context, connection, &error);
    /* What a client is told of the queue must outlast a power cut. */
    if (outcome == REPLY_READY && !storage_sync(server->storage)) {
        error_set(&error, "%s", storage_failure(server->storage));
        outcome = REPLY_REFUSED;
    }
    conclude(connection, outcome, &error);
}

void server_send_receipts(Server *server)
{
    for (Connection *each = server->connections; each; each = each->next)
        if (each->parking.is_receipt)
            resume(server, each);
}

void server_resume(Server *server)
{
    if (server->accept_again_ms > clock_ms()) {
        alarm_set(server->basics->alarm, server->accept_again_ms);
    } else if (server->accept_again_ms) {
        server->accept_again_ms = 0;
        event_add(server->acceptable, NULL);
    }
    for (Connection *each = server->connections; each; each = each->next) {
        if (each->paused && !(each->paused = time_share_is_spent(each->time_share)))
            event_add(each->readable, NULL);
        if (each->parking.resume)
            resume(server, each);
    }
    if (server->connection_count > server->seating.seats)
        send_away_unseated(server);
}

void server_answer_with(Connection *connection, int fd)
{
    const Server *server = connection->server;
    storage_sync(server->storage);
    connection->fd_to_pass = fd;
    conclude(connection, REPLY_READY, NULL);
}

Connection *server_connections(const Server *server)
{
    return server->connections;
}

int64_t server_last_used_ms(const Server *server)
{
    return server->connections ? clock_ms() : server->asked_ms;
}

bool server_is_cut_off(const Server *server)
{
    return !server->inode || inode_of(server->path, server->inode) != server->inode;
}
