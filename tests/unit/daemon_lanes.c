/* The front of a long line gives the scheduler's answers for the whole of it, and is short. */
#include "sched_queue.h"

#include "base/text.h"
#include "daemon/jobs/groups.h"
#include "job/attributes.h"
#include "sched/order.h"
#include "sched/wanted.h"
#include "simulation/dice.h"

enum { RUNNING_LIMIT = 16, USERS = 3, NOW = 1000000 };

static const char *const users[USERS] = {"a", "b", "c"};

typedef struct {
    Machine *machine;
    Queue *queue;
    JobEvents *events;
    Groups *groups;
    Claim claims[RUNNING_LIMIT];
    const Claim *running[RUNNING_LIMIT];
    Tenure tenures[RUNNING_LIMIT];
    Scene scene;
    double usage[USERS];
} Rig;

static Rig *rig_on(Hardware hardware, const char *config)
{
    Rig *rig = NEW(Rig);
    rig->machine = queue_on(hardware, config).machine;
    rig->queue = queue_new(0);
    rig->events = job_events_new(rig->queue);
    rig->groups = groups_new(rig->queue, rig->events, rig->machine);
    rig->scene = (Scene){rig->machine, rig->running, 0, NOW, .tenures = rig->tenures};
    return rig;
}

static void rig_destroy(Rig *rig)
{
    for (size_t i = 0; i < RUNNING_LIMIT; i++)
        claim_clear(&rig->claims[i]);
    groups_destroy(rig->groups);
    job_events_destroy(rig->events);
    queue_destroy(rig->queue);
    machine_destroy(rig->machine);
    free(rig);
}
DEFINE_OWNED(Rig, rig_destroy)

static Ad *ad_for(size_t user, Wish wish)
{
    Ad *ad = wish_ad(&wish);
    ad_set_string(ad, ATTR_OWNER, users[user]);
    ad_set_bool(ad, ATTR_ALLOT_PREEMPTIBLE, wish.preemptible);
    return ad;
}

static Job *submit(const Rig *rig, Ad *ad)
{
    Cluster *cluster = queue_add_cluster(rig->queue, queue_last_cluster(rig->queue) + 1, ad, NULL);
    Job *job = queue_add_job(rig->queue, cluster, 0, ad_new());
    ad_set_int(job->ad, ATTR_JOB_STATUS, JOB_IDLE);
    job_events_post(rig->events, (JobEvent){JOB_EVENT_SUBMITTED, job});
    return job;
}

static void hold(const Rig *rig, Job *job)
{
    job_events_post(rig->events, (JobEvent){JOB_EVENT_HELD, job, .hold = &(Hold){HOLD_BY_USER}});
}

static bool is_let_in(const void *context, const Group *group)
{
    (void)context;
    return !group->kept_out;
}

/* All that the scheduler says of one scene. */
typedef struct {
    JobId started;
    Tenure tenure;
    Claim claim;
    char *text;
    bool is_cut;
    bool is_sure;
} Answer;

static void answer_clear(Answer *answer)
{
    claim_clear(&answer->claim);
    free(answer->text);
}
DEFINE_AUTO(Answer, answer_clear)

typedef enum { ASK_NEXT, ASK_PREEMPT, ASK_WANTS, QUESTION_COUNT } Question;

static Demand demand_of(const Rig *rig, FrontGroup each)
{
    Demand demand = group_demand(each.group);
    demand.precedes_tail = each.precedes_tail;
    demand.usage = rig->usage[*demand.owner - 'a'];
    const int32_t seconds = (int32_t)ad_int(demand.job, "Expected", 0);
    demand.run = (Estimate){seconds ? BASIS_LIKE_JOBS : BASIS_NONE, seconds};
    return demand;
}

static void describe_start(const Claim *claim, Buf *text)
{
    buf_addf(text, "start %s past %zu on", job_id_text(claim->job).text, claim->passed_count);
    for (size_t i = 0; i < claim->held_count; i++)
        buf_addf(text, " %s", claim->held[i].id);
}

static Answer ask(const Rig *rig, Question question, size_t depth)
{
    const Lanes *lanes = groups_lanes(rig->groups);
    const Front front = lanes_front(lanes, depth, is_let_in, NULL);
    AUTO_FREE Demand *demands = xcalloc(front.count, sizeof(Demand));
    for (size_t i = 0; i < front.count; i++)
        demands[i] = demand_of(rig, front.items[i]);
    free(front.items);
    Tail tail = {&lanes->floor};
    Scene scene = rig->scene;
    scene.tail = front.is_cut ? &tail : NULL;
    order_rank(&scene, demands, front.count);

    Answer answer = {.is_cut = front.is_cut};
    AUTO(Buf) text = {0};
    bool victims[RUNNING_LIMIT];
    size_t chosen;
    if (question == ASK_NEXT && sched_next(&scene, demands, front.count, &chosen, &answer.claim)) {
        answer.started = demands[chosen].id;
        answer.tenure = tenure_of_demand(&demands[chosen]);
        describe_start(&answer.claim, &text);
    }
    if (question == ASK_PREEMPT && sched_preempt(&scene, demands, front.count, &chosen, victims))
        for (size_t i = 0; i < scene.claim_count; i++)
            buf_addf(&text, "%s:%d ", job_id_text(demands[chosen].id).text, victims[i]);
    AUTO(Wants) wants = {0};
    if (question == ASK_WANTS)
        wants = sched_wants(&scene, demands, front.count);
    for (size_t i = 0; i < wants.count; i++)
        buf_addf(&text, "%d of %zu ", (int)wants.items[i].count, wants.items[i].keys.count);
    answer.text = xstrdup(buf_text(&text));
    answer.is_sure = !tail.matters;
    return answer;
}

static bool start_next(Rig *rig)
{
    AUTO(Answer) answer = ask(rig, ASK_NEXT, SIZE_MAX);
    const size_t index = rig->scene.claim_count;
    if (!answer.started.cluster || index == RUNNING_LIMIT)
        return false;
    rig->claims[index] = answer.claim;
    answer.claim = (Claim){0};
    rig->running[index] = &rig->claims[index];
    rig->tenures[index] = answer.tenure;
    rig->scene.claim_count++;
    hold(rig, queue_find(rig->queue, answer.started));
    return true;
}

/* Each queue has only some of the features, as real ones do. The rest would hide their effects. */
typedef struct {
    int64_t users, least_gpus, most_gpus, priorities, most_memory;
    int64_t sharing, picky, timed, known, preemptible, preempted, limited; /* in percent */
} Habits;

static Habits random_habits(Dice *dice)
{
    static const int64_t often[] = {0, 0, 0, 10, 50, 100};
    Habits habits = {dice_between(dice, 1, USERS), dice_chance(dice, 70)};
    habits.most_gpus = dice_between(dice, habits.least_gpus, 4);
    habits.priorities = dice_chance(dice, 50) ? 0 : dice_between(dice, 1, 20);
    habits.most_memory = dice_chance(dice, 50) ? 2000 : 40000;
    int64_t *const rare[] = {&habits.sharing, &habits.picky,     &habits.timed,
                             &habits.known,   &habits.preempted, &habits.limited};
    for (size_t i = 0; i < COUNT_OF(rare); i++)
        *rare[i] = DICE_PICK(dice, often);
    habits.preemptible = dice_chance(dice, 50) ? dice_between(dice, 30, 130) : 0;
    return habits;
}

static void submit_random(const Rig *rig, Dice *dice, const Habits *habits)
{
    Wish wish = {dice_between(dice, habits->least_gpus, habits->most_gpus)};
    wish.cpus = dice_between(dice, 1, 6);
    wish.memory_mb = dice_between(dice, habits->most_memory / 4, habits->most_memory);
    wish.share_mb = dice_chance(dice, habits->sharing) ? dice_between(dice, 4000, 30000) : 0;
    wish.least_memory_mb = dice_chance(dice, habits->picky) ? dice_between(dice, 14000, 90000) : 0;
    wish.naming = (Naming)dice_between(dice, NAMING_REQUIRE_GPUS, NAMING_CUDA);
    wish.time_limit = dice_chance(dice, habits->timed) ? dice_between(dice, 60, 4 * HOUR) : 0;
    wish.preemptible = dice_chance(dice, habits->preemptible);
    Ad *ad = ad_for(dice_index(dice, (size_t)habits->users), wish);
    ad_set_int(ad, ATTR_JOB_PRIO, dice_between(dice, 0, habits->priorities));
    ad_set_int(ad, ATTR_ENTERED_CURRENT_STATUS, NOW - dice_between(dice, 0, 4 * DAY));
    if (dice_chance(dice, habits->known))
        ad_set_int(ad, "Expected", dice_between(dice, 1, 3 * HOUR));
    Job *job = submit(rig, ad);
    if (wish.preemptible && dice_chance(dice, habits->preempted / 2)) {
        ad_set_int(job->ad, ATTR_NUM_VACATES, 1);
        ad_set_int(job->ad, ATTR_REMOTE_WALL_CLOCK_TIME, dice_between(dice, 1, 3 * HOUR));
        job_events_post(rig->events, (JobEvent){JOB_EVENT_UPDATED, job});
    }
    job->group->demand.in_line_since = 0; /* it was set by the real clock */
    if (dice_chance(dice, habits->limited / 2))
        *(wish.preemptible ? &job->group->beyond_limit : &job->group->kept_out) = true;
}

/* Counts the answers that were sure though the line was cut. */
static void compare_depths(const Rig *rig, size_t *spared)
{
    lanes_renew_floor(groups_lanes(rig->groups));
    for (Question question = 0; question < QUESTION_COUNT; question++) {
        AUTO(Answer) whole = ask(rig, question, SIZE_MAX);
        for (size_t depth = 1; depth <= 4; depth *= 4) {
            AUTO(Answer) front = ask(rig, question, depth);
            if (front.is_sure)
                assert_string_equal(front.text, whole.text);
            spared[question] += front.is_sure && front.is_cut && *front.text;
        }
    }
}

static void try_random_queue(Dice *dice, size_t *spared)
{
    static const char *const layouts[] = {"", "", "", "NUM_SLOTS = 2"};
    OWNED(Rig) *rig = rig_on(CARDS({T4}, {T4}, {A5000}, {A100}), DICE_PICK(dice, layouts));
    const Habits habits = random_habits(dice);
    if (dice_chance(dice, 25))
        asset_set_state(&rig->machine->assets[dice_index(dice, 4)], ASSET_OTHER_QUEUE, "taken");
    for (int round = 0; round < 4; round++) {
        for (size_t user = 0; user < USERS; user++)
            rig->usage[user] = dice_chance(dice, 50) ? 0 : (double)dice_between(dice, 0, DAY);
        for (int64_t i = dice_between(dice, 1, round ? 14 : 3); i > 0; i--)
            submit_random(rig, dice, &habits);
        Job *leaver = queue_find(rig->queue, (JobId){dice_between(dice, 1, 40)});
        if (leaver)
            hold(rig, leaver);
        do
            compare_depths(rig, spared);
        while (start_next(rig));
        rig->scene.now += dice_between(dice, 0, HOUR);
    }
}

TEST(an_answer_that_is_sure_is_that_of_the_whole_line)
{
    const char *wanted = getenv("ALLOT_TEST_QUEUES");
    size_t spared[QUESTION_COUNT] = {0};
    for (long seed = 1; seed <= (wanted ? strtol(wanted, NULL, 10) : 150); seed++)
        try_random_queue(&(Dice){(uint64_t)seed}, spared);
    for (Question question = 0; question < QUESTION_COUNT; question++)
        assert_true(spared[question] > 10);
}

/* Every job differs in its memory, and in its priority too. Each start must be found from the
 * front, and so must the news that no more can start. */
static void assert_front_suffices(Wish wish, int64_t widths, size_t starts)
{
    for (int64_t rising = 0; rising <= 1; rising++) {
        OWNED(Rig) *rig = rig_on(CARDS({T4}, {T4}, {A100}, {A100}), "");
        for (int64_t i = 0; i < 200; i++) {
            Wish own = wish;
            own.memory_mb += 100 + i;
            own.gpus += i % widths;
            Ad *ad = ad_for(0, own);
            ad_set_int(ad, ATTR_JOB_PRIO, -i * rising);
            submit(rig, ad);
        }
        do {
            for (Question question = 0; question < QUESTION_COUNT; question++) {
                AUTO(Answer) answer = ask(rig, question, 2);
                assert_true(answer.is_cut && answer.is_sure);
            }
        } while (start_next(rig));
        assert_int_equal(rig->scene.claim_count, starts);
    }
}

TEST(the_front_suffices_for_unlike_jobs_of_the_usual_kinds)
{
    assert_front_suffices((Wish){1}, 1, 4);
    assert_front_suffices((Wish){1}, 3, 2);
    assert_front_suffices((Wish){5}, 1, 0);
    assert_front_suffices((Wish){0, .cpus = 5}, 1, 3);
    assert_front_suffices((Wish){1, .memory_mb = 30000}, 1, 2);
    assert_front_suffices((Wish){1, .share_mb = 30000}, 1, 4);
    for (Naming naming = NAMING_REQUIRE_GPUS; naming <= NAMING_CUDA; naming++)
        assert_front_suffices((Wish){1, .least_memory_mb = 40000, .naming = naming}, 1, 2);
    assert_front_suffices((Wish){1, .time_limit = DAY}, 1, 4);
    assert_front_suffices((Wish){1, .preemptible = true}, 1, 4);
}

TEST(a_job_that_fits_is_found_behind_any_number_that_do_not)
{
    OWNED(Rig) *rig = rig_on(FOUR_CARDS, "");
    for (int64_t i = 0; i < 100; i++)
        submit(rig, ad_for(0, (Wish){1, .memory_mb = 100000 + i}));
    submit(rig, ad_for(0, (Wish){1}));
    AUTO(Answer) front = ask(rig, ASK_NEXT, 100);
    AUTO(Answer) whole = ask(rig, ASK_NEXT, 101);
    assert_false(front.is_sure);
    assert_true(whole.is_sure);
    assert_int_equal(whole.started.cluster, 101);
}

/* Each of these can run on the free card, though its requirements are false with some. */
TEST(a_clause_that_may_yet_hold_rules_out_no_card)
{
    static const char *const requirements[] = {
        "CUDACapability >= 8 || Cpus < 16",
        "CUDACapability >= Wanted",
        "CUDACapability > 0 && Cpus < 16",
        "MY.CUDACapability == 9 && TARGET.CUDACapability == 7",
    };
    for (size_t i = 0; i < COUNT_OF(requirements); i++) {
        OWNED(Rig) *rig = rig_on(CARDS({T4}, {A100}), "");
        submit(rig, ad_for(0, (Wish){1, .least_memory_mb = 40000}));
        assert_true(start_next(rig));
        Ad *ad = ad_for(0, (Wish){1});
        assert_true(ad_set_parsed(ad, ATTR_REQUIREMENTS, requirements[i], NULL));
        assert_true(ad_set_parsed(ad, "Wanted", "TARGET.Cpus < 16 ? 7 : 8", NULL));
        if (text_after(requirements[i], "MY."))
            ad_set_int(ad, "CUDACapability", 9);
        submit(rig, ad);
        lanes_renew_floor(groups_lanes(rig->groups));
        AUTO(Ledger) ledger = ledger_of_scene(&rig->scene);
        assert_true(floor_fits(&groups_lanes(rig->groups)->floor, &ledger));
        assert_true(start_next(rig));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_that_is_sure_is_that_of_the_whole_line),
        cmocka_unit_test(the_front_suffices_for_unlike_jobs_of_the_usual_kinds),
        cmocka_unit_test(a_job_that_fits_is_found_behind_any_number_that_do_not),
        cmocka_unit_test(a_clause_that_may_yet_hold_rules_out_no_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
