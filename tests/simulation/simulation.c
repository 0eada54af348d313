#include "simulation/simulation.h"

#include <stdlib.h>
#include <string.h>

#include "sched/ledger.h"
#include "sched/signature.h"

const JobKind *simulation_add_kind(Simulation *simulation, Wish wish, Ad *ad)
{
    AUTO(Signature) signature = signature_of(simulation->machine, ad);
    JobKind *kind = *PUSH(simulation->kinds, simulation->kind_count) = NEW(JobKind);
    *kind = (JobKind){wish, ad, signature.steers, signature.changes};
    return kind;
}

const SimulatedJob *simulation_submit(Simulation *simulation, SimulatedJob job)
{
    job.number = ++simulation->submissions;
    job.submitted = simulation->now;
    SimulatedJob *queued = *PUSH(simulation->waiting.items, simulation->waiting.count) =
        NEW(SimulatedJob);
    *queued = job;
    return queued;
}

void simulation_usage(const Simulation *simulation, double usage[SIMULATION_USERS])
{
    for (size_t user = 0; user < SIMULATION_USERS; user++) {
        const PastUse past = simulation->accounts[user];
        usage[user] = past.as_of ? fairshare_past(past, simulation->now) : 0;
    }
    for (size_t i = 0; i < simulation->running.count; i++) {
        const SimulatedJob *job = simulation->running.items[i];
        usage[job->user] += fairshare_running(
            &job->claim, ledger_gpu_weight(simulation->machine, &job->claim), simulation->now);
    }
}

/* The scheduler's inputs. */
typedef struct {
    Scene scene;
    const Claim **claims;
    Demand *demands;
    SimulatedJob **oldest; /* of each demand */
    size_t count;
} Inputs;

static void inputs_clear(Inputs *inputs)
{
    free(inputs->claims);
    free(inputs->demands);
    free(inputs->oldest);
}
DEFINE_AUTO(Inputs, inputs_clear)

/* The count, if the job has none yet. */
static size_t demand_of(const Inputs *inputs, const SimulatedJob *job)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const SimulatedJob *other = inputs->oldest[i];
        if (other->kind == job->kind && other->user == job->user &&
            other->priority == job->priority)
            return i;
    }
    return inputs->count;
}

static Inputs inputs_of(const Simulation *simulation)
{
    const SimulatedJobs *waiting = &simulation->waiting, *running = &simulation->running;
    Inputs inputs = {.claims = xcalloc(running->count, sizeof(Claim *)),
                     .demands = xcalloc(waiting->count, sizeof(Demand)),
                     .oldest = xcalloc(waiting->count, sizeof(SimulatedJob *))};
    for (size_t i = 0; i < running->count; i++)
        inputs.claims[i] = &running->items[i]->claim;
    inputs.scene = (Scene){simulation->machine, inputs.claims, running->count, simulation->now};
    double usage[SIMULATION_USERS];
    simulation_usage(simulation, usage);
    for (size_t i = 0; i < waiting->count; i++) {
        SimulatedJob *job = waiting->items[i];
        const size_t index = demand_of(&inputs, job);
        if (index == inputs.count) {
            inputs.oldest[inputs.count++] = job;
            inputs.demands[index] = (Demand){.job = job->kind->ad,
                                             .id = {job->number},
                                             .waiting_since = job->submitted,
                                             .steers = job->kind->steers,
                                             .changes = job->kind->changes,
                                             .usage = usage[job->user],
                                             .priority = job->priority};
        }
        inputs.demands[index].count++;
    }
    return inputs;
}

const SimulatedJob *simulation_pick(Simulation *simulation)
{
    if (!simulation->waiting.count)
        return NULL;
    AUTO(Inputs) inputs = inputs_of(simulation);
    Claim claim = {0};
    size_t chosen;
    if (!sched_next(&inputs.scene, inputs.demands, inputs.count, &chosen, &claim))
        return NULL;
    inputs.oldest[chosen]->claim = claim;
    return inputs.oldest[chosen];
}

static SimulatedJob *take_out(SimulatedJobs *jobs, const SimulatedJob *job)
{
    size_t index = 0;
    while (jobs->items[index] != job)
        index++;
    SimulatedJob *taken = jobs->items[index];
    memmove(&jobs->items[index], &jobs->items[index + 1],
            (--jobs->count - index) * sizeof(SimulatedJob *));
    return taken;
}

void simulation_start(Simulation *simulation, const SimulatedJob *picked)
{
    *PUSH(simulation->running.items, simulation->running.count) =
        take_out(&simulation->waiting, picked);
}

const SimulatedJob *simulation_next_to_end(const Simulation *simulation)
{
    const SimulatedJob *first = NULL;
    for (size_t i = 0; i < simulation->running.count; i++)
        if (!first || simulated_end(simulation->running.items[i]) < simulated_end(first))
            first = simulation->running.items[i];
    return first;
}

void simulation_remove(Simulation *simulation, const SimulatedJob *job)
{
    const bool runs = job->claim.slot_id;
    AUTO_FREE SimulatedJob *taken =
        take_out(runs ? &simulation->running : &simulation->waiting, job);
    if (runs)
        fairshare_charge(&simulation->accounts[job->user], &job->claim,
                         ledger_gpu_weight(simulation->machine, &job->claim), simulation->now);
    claim_clear(&taken->claim);
}

Wait *simulation_explain(const Simulation *simulation)
{
    AUTO(Inputs) inputs = inputs_of(simulation);
    AUTO_FREE Wait *of_demands = xcalloc(inputs.count, sizeof(Wait));
    sched_explain(&inputs.scene, inputs.demands, inputs.count, of_demands);
    Wait *waits = xcalloc(simulation->waiting.count, sizeof(Wait));
    for (size_t i = 0; i < simulation->waiting.count; i++) {
        const size_t demand = demand_of(&inputs, simulation->waiting.items[i]);
        waits[i] = of_demands[demand];
        if (inputs.oldest[demand] != simulation->waiting.items[i])
            waits[i].reason = xstrdup(waits[i].reason);
    }
    return waits;
}

void simulation_free_waits(const Simulation *simulation, Wait *waits)
{
    for (size_t i = 0; i < simulation->waiting.count; i++)
        free(waits[i].reason);
    free(waits);
}

void simulation_clear(Simulation *simulation)
{
    while (simulation->waiting.count)
        simulation_remove(simulation, simulation->waiting.items[0]);
    while (simulation->running.count)
        simulation_remove(simulation, simulation->running.items[0]);
    for (size_t i = 0; i < simulation->kind_count; i++) {
        ad_unref(simulation->kinds[i]->ad);
        free(simulation->kinds[i]);
    }
    free(simulation->kinds);
    free(simulation->waiting.items);
    free(simulation->running.items);
    machine_destroy(simulation->machine);
    *simulation = (Simulation){0};
}
