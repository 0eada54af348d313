#include "daemon/modules.h"

#include "daemon/jobs/domain.h"
#include "daemon/runs/confinement.h"

static void on_scanned(void *context)
{
    const Daemon *daemon = context;
    domain_follow_all(daemon->queue, daemon->local);
    groups_rebuild(daemon->groups, local_machine(daemon->local));
    gpus_follow(daemon->gpus);
}

static void make_jobs(Daemon *daemon, struct event_base *writes_as_users)
{
    Store *store = storage_store(daemon->storage);
    Queue *queue = daemon->queue = queue_new((int)store_last_cluster(store));
    JobEvents *events = daemon->events = job_events_new(queue);
    daemon->depends = depends_new(queue, events, store);
    Groups *groups = daemon->groups = groups_new(queue, events, local_machine(daemon->local));
    daemon->outbox = outbox_new(events, writes_as_users);
    daemon->fair_share = fair_share_new(queue, events, daemon->facts, daemon->local);
    daemon->estimates = estimates_new(events, daemon->facts);
    daemon->backoffs = backoffs_new(daemon->basics->loop, events);
    daemon->accounting = accounting_new(queue, events);
    daemon->policies = policies_new(queue, events, daemon->time_shares);
    daemon->pruner = pruner_new(&daemon->basics->home, daemon->storage, events);
    daemon->expiry = expiry_new(daemon->basics, daemon->local, queue);
    daemon->disk_room = disk_room_new(daemon->basics, daemon->storage, queue, events);
    daemon->limits = (Limits){daemon->local, queue, events, groups, daemon->time_shares};
    daemon->line = (Line){daemon->local,   queue,           groups,       daemon->fair_share,
                          daemon->depends, &daemon->limits, daemon->gpus, daemon->estimates,
                          daemon->facts,   daemon->backoffs};
}

bool modules_open(Daemon *daemon, const Basics *basics, Error *error)
{
    daemon->basics = basics;
    if (!(daemon->local = local_new(basics, on_scanned, daemon, error)) ||
        !(daemon->storage = storage_open(basics->home.state, error)))
        return false;
    daemon->facts = facts_new();
    daemon->gpus = gpus_new(basics, daemon->local, daemon->facts);

    /* A team's daemon differs from a personal one in these four, its home and settings, and in
     * taking no turns. */
    const bool team = basics->home.system;
    daemon->time_shares = team ? time_shares_new(basics->alarm, basics->user) : NULL;
    daemon->confinement = team ? team_confinement_new(basics) : personal_confinement_new(basics);
    make_jobs(daemon, team ? basics->loop : NULL);
    daemon->audit = team ? audit_new(daemon->events) : NULL;

    daemon->runs =
        runs_new(&(RunsNeeds){basics, daemon->confinement, daemon->local, daemon->gpus,
                              daemon->facts, daemon->queue, daemon->events, daemon->accounting});
    daemon->dispatcher = dispatcher_new(
        &(DispatchNeeds){daemon->disk_room, daemon->storage, &daemon->line, daemon->depends,
                         daemon->gpus, daemon->runs, daemon->events});
    daemon->turns = team ? NULL
                         : turns_new(&(TurnsNeeds){basics, daemon->gpus, daemon->events,
                                                   &daemon->line, daemon->dispatcher});
    daemon->deliveries = deliveries_new(basics, daemon->local, daemon->facts);
    daemon->notices =
        notices_new(&(NoticeNeeds){daemon->queue, daemon->events, storage_store(daemon->storage),
                                   daemon->facts, daemon->deliveries});
    return true;
}

bool modules_listen(Daemon *daemon, Error *error)
{
    const Basics *basics = daemon->basics;
    LocalMachine *local = daemon->local;
    Storage *storage = daemon->storage;
    Gpus *gpus = daemon->gpus;
    Queue *queue = daemon->queue;
    JobEvents *events = daemon->events;
    Server *server = daemon->server =
        server_new(basics, local, storage, daemon->time_shares, error);
    if (!server)
        return false;

    daemon->foregrounds = foregrounds_new(
        server, &(ForegroundNeeds){basics->alarm, local, storage, queue, events, &daemon->line,
                                   daemon->dispatcher, daemon->runs});
    daemon->waits = waits_new(server, basics->alarm, queue, events, daemon->outbox);
    daemon->submit = (SubmitNeeds){basics,        local,
                                   gpus,          storage,
                                   queue,         events,
                                   &daemon->line, daemon->foregrounds,
                                   server,        daemon->disk_room};
    daemon->control = (ControlNeeds){queue, events, daemon->depends, storage, daemon->disk_room};
    daemon->amend = (AmendNeeds){queue, events, daemon->depends, &daemon->line, storage};
    daemon->job_listings =
        (JobListingsNeeds){queue, daemon->dispatcher, storage_store(storage), local};
    daemon->machine_listings =
        (MachineListingsNeeds){local, gpus, queue, storage, daemon->facts, daemon->disk_room};
    daemon->tally = (TallyNeeds){queue, daemon->facts, daemon->runs, gpus, daemon->dispatcher};
    daemon->report =
        (ReportNeeds){storage_store(storage), daemon->accounting, daemon->runs, local, gpus};
    daemon->offline = (OfflineNeeds){local, gpus, daemon->facts, storage, daemon->audit};
    daemon->drain = (DrainNeeds){queue, daemon->facts, daemon->dispatcher, storage, daemon->audit};
    daemon->admin = (AdminNeeds){basics, local, queue, &daemon->stopping, daemon->audit};

    submit_serve(server, &daemon->submit);
    control_serve(server, &daemon->control);
    amend_serve(server, &daemon->amend);
    job_listings_serve(server, &daemon->job_listings);
    machine_listings_serve(server, &daemon->machine_listings);
    tally_serve(server, &daemon->tally);
    report_serve(server, &daemon->report);
    offline_serve(server, &daemon->offline);
    drain_serve(server, &daemon->drain);
    admin_serve(server, &daemon->admin);
    return true;
}

void modules_close(Daemon *daemon)
{
    server_destroy(daemon->server);
    waits_destroy(daemon->waits);
    foregrounds_destroy(daemon->foregrounds);
    notices_destroy(daemon->notices);
    deliveries_destroy(daemon->deliveries);
    turns_destroy(daemon->turns);
    dispatcher_destroy(daemon->dispatcher);
    runs_destroy(daemon->runs);
    audit_destroy(daemon->audit);
    disk_room_destroy(daemon->disk_room);
    expiry_destroy(daemon->expiry);
    pruner_destroy(daemon->pruner);
    policies_destroy(daemon->policies);
    accounting_destroy(daemon->accounting);
    backoffs_destroy(daemon->backoffs);
    estimates_destroy(daemon->estimates);
    fair_share_destroy(daemon->fair_share);
    depends_destroy(daemon->depends);
    outbox_destroy(daemon->outbox);
    groups_destroy(daemon->groups);
    job_events_destroy(daemon->events);
    queue_destroy(daemon->queue);
    if (daemon->confinement)
        daemon->confinement->destroy(daemon->confinement);
    time_shares_destroy(daemon->time_shares);
    gpus_destroy(daemon->gpus);
    facts_destroy(daemon->facts);
    storage_close(daemon->storage);
    local_destroy(daemon->local);
}
