#include "scratch.h"

#include <errno.h>
#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "job/attributes.h"
#include "store/database.h"
#include "store/delta.h"

TEST(any_number_of_statements_can_be_prepared_and_used_again)
{
    static char texts[100][16];
    OWNED(Store) *store = store_open("queue.db", NULL);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < (int)COUNT_OF(texts); i++) {
            snprintf(texts[i], sizeof texts[i], "SELECT %d", i);
            AUTO(Rows) rows = rows_of(store, texts[i], NULL, 0);
            assert_true(rows_next(&rows));
            assert_int_equal(rows_number(&rows, 0), i);
        }
    }
}

static size_t delta_length(const char *like, const char *text)
{
    AUTO(Buf) delta = {0};
    AUTO(Buf) again = {0};
    delta_make(like, text, &delta);
    assert_true(delta_apply(like, buf_text(&delta), &again));
    assert_string_equal(buf_text(&again), text);
    return delta.length;
}

/* Of 9 KB. Unlike shells have nothing in common, and each job has two variables of its own. */
static char *environment_of(int shell, int64_t job)
{
    AUTO(Buf) text = {0};
    for (int i = 0; i < 200; i++) {
        AUTO_FREE char *name = xasprintf("V%03d_%d", i, shell);
        const unsigned long long hash = text_hash(name);
        buf_addf(&text, "%s=%016llx\u00e9%016llx ", name, hash, hash * hash);
        if (i % 100 == 50)
            buf_addf(&text, "OLDPWD%d=/data/%lld ", i, (long long)job);
    }
    return buf_take(&text);
}

TEST(a_delta_gives_the_text_back_and_is_short_for_a_like_one)
{
    AUTO_FREE char *one = environment_of(1, 1), *like = environment_of(1, 22);
    AUTO_FREE char *unlike = environment_of(2, 1), *padding = xasprintf("%9000s", "");
    const char *texts[] = {"",     "3:1@0,", "exactly 16 bytes", one, like, one + 4000,
                           unlike, padding};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            delta_length(texts[i], texts[j]);
    assert_in_range(delta_length(one, like), 1, 50);
    assert_in_range(delta_length(padding, padding + 7), 1, 10);
}

TEST(a_damaged_delta_is_refused)
{
    static const char *const deltas[] = {"4:abc", "2@2,",  "0@4,",  "1@0", "x",
                                         "1",     "-1@1,", "1@-1,", "-1:a"};
    for (size_t i = 0; i < COUNT_OF(deltas); i++) {
        AUTO(Buf) text = {0};
        assert_false(delta_apply("abc", deltas[i], &text));
    }
}

static Ad *ad_with(const char *owner, int shell, int64_t job)
{
    Ad *ad = ad_new();
    AUTO_FREE char *environment = environment_of(shell, job);
    ad_set_string(ad, ATTR_OWNER, owner);
    ad_set_string(ad, ATTR_ENVIRONMENT, environment);
    ad_set_int(ad, ATTR_JOB_STATUS, JOB_REMOVED);
    return ad;
}

/* The job has an environment of its own, as in a sweep that sets a variable. */
static void add_ended(Store *store, int64_t id, const char *owner, int shell)
{
    OWNED(Ad) *cluster = ad_with(owner, shell, id), *job = ad_with(owner, shell, -id);
    store_add_cluster(store, id, "token", cluster);
    store_end_job(store, (JobId){id, 0}, job);
}

static void assert_whole(Store *store, int64_t id, const char *owner, int shell)
{
    OWNED(Ad) *cluster = ad_with(owner, shell, id), *job = ad_with(owner, shell, -id);
    OWNED(Ad) *stored_cluster = store_read_cluster(store, id, NULL), *stored_job = NULL;
    assert_true(store_read_ended(store, (JobId){id, 0}, &stored_job, NULL));
    assert_true(ad_equal(cluster, stored_cluster) && ad_equal(job, stored_job));
}

static int64_t number_from(Store *store, const char *sql)
{
    AUTO(Rows) rows = rows_of(store, sql, NULL, 0);
    assert_true(rows_next(&rows));
    return rows_number(&rows, 0);
}

static void ignore(void *context, JobId id, const char *owner)
{
    (void)context, (void)id, (void)owner;
}

TEST(like_environments_are_stored_once_and_go_with_their_last_job)
{
    OWNED(Store) *store = store_open("queue.db", NULL);
    for (int id = 1; id <= 300; id++)
        add_ended(store, id, "ada", id % 3);
    assert_true(store_commit(store, NULL));
    assert_in_range(number_from(store, "SELECT page_count * page_size FROM pragma_page_count,"
                                       " pragma_page_size"),
                    1, 200000);
    assert_true(store_prune_history(store, 2, 1000, ignore, NULL, NULL));
    assert_int_equal(number_from(store, "SELECT count(*) FROM templates"), 2);
    assert_whole(store, 299, "ada", 2);
    assert_whole(store, 300, "ada", 0);
    assert_true(store_prune_history(store, 0, 1000, ignore, NULL, NULL));
    assert_int_equal(number_from(store, "SELECT count(*) FROM templates"), 0);
}

TEST(no_user_has_anothers_template)
{
    OWNED(Store) *store = store_open("queue.db", NULL);
    add_ended(store, 1, "ada", 0);
    add_ended(store, 2, "bob", 0);
    assert_true(store_prune_history(store, 1, 1000, ignore, NULL, NULL));
    assert_int_equal(number_from(store, "SELECT count(*) FROM templates WHERE ad LIKE '%ada%'"), 0);
    assert_whole(store, 2, "bob", 0);
}

TEST(an_environment_that_has_drifted_gets_a_new_template)
{
    OWNED(Store) *store = store_open("queue.db", NULL);
    add_ended(store, 1, "ada", 0);
    AUTO_FREE char *added = environment_of(1, 0);
    OWNED(Ad) *drifted = ad_with("ada", 0, 0);
    ad_set_string(drifted, "More", added + 6000);
    for (int id = 2; id <= 100; id++)
        store_add_cluster(store, id, "token", drifted);
    assert_in_range(number_from(store, "SELECT length(ad) FROM clusters WHERE id = 100"), 1, 50);
}

static void commit_fact(Store *store, const char *name, const char *value)
{
    store_put_fact(store, "kind", name, value);
    assert_true(store_commit(store, NULL));
}

TEST(a_commit_that_lags_is_on_disk_only_after_a_sync_or_a_commit_that_writes)
{
    OWNED(Store) *store = store_open("queue.db", NULL);
    assert_true(store_load(store, &(StoreLoader){0}, NULL, NULL));
    assert_true(store_is_ahead_of_disk(store));
    assert_true(store_sync(store, NULL));
    assert_false(store_is_ahead_of_disk(store));

    store_allow_lag(store);
    commit_fact(store, "first", "1");
    assert_true(store_is_ahead_of_disk(store));
    commit_fact(store, "missing", NULL);
    assert_true(store_is_ahead_of_disk(store));
    commit_fact(store, "second", "2");
    assert_false(store_is_ahead_of_disk(store));

    store_put_fact(store, "kind", "third", "3");
    store_allow_lag(store);
    commit_fact(store, "fourth", "4");
    assert_false(store_is_ahead_of_disk(store));
    assert_int_equal(number_from(store, "SELECT count(*) FROM facts"), 4);
}

static int fail_to_sync(sqlite3_file *file, int flags)
{
    (void)file, (void)flags;
    errno = EIO;
    return SQLITE_IOERR_FSYNC;
}

TEST(after_a_failed_sync_no_commit_succeeds_until_the_database_has_every_page)
{
    OWNED(Store) *store = store_open("queue.db", NULL);
    assert_true(store_load(store, &(StoreLoader){0}, NULL, NULL));
    store_allow_lag(store);
    commit_fact(store, "first", "only in the log");
    sqlite3_file *log = NULL;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    const sqlite3_io_methods *sound = log->pMethods;
    sqlite3_io_methods failing = *sound;
    failing.xSync = fail_to_sync;

    log->pMethods = &failing;
    const bool synced = store_sync(store, NULL), committed_nothing = store_commit(store, NULL);
    store_allow_lag(store);
    store_put_fact(store, "kind", "second", "2");
    const bool committed = store_commit(store, NULL);
    log->pMethods = sound;
    assert_false(synced || committed_nothing || committed);

    assert_true(store_commit(store, NULL));
    AUTO(Buf) file = {0};
    assert_true(file_read("queue.db", &file, SIZE_MAX, NULL));
    assert_non_null(memmem(file.data, file.length, "only in the log", strlen("only in the log")));
    assert_int_equal(number_from(store, "SELECT count(*) FROM facts"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(any_number_of_statements_can_be_prepared_and_used_again),
        cmocka_unit_test(a_delta_gives_the_text_back_and_is_short_for_a_like_one),
        cmocka_unit_test(a_damaged_delta_is_refused),
        in_scratch(like_environments_are_stored_once_and_go_with_their_last_job),
        in_scratch(no_user_has_anothers_template),
        in_scratch(an_environment_that_has_drifted_gets_a_new_template),
        in_scratch(a_commit_that_lags_is_on_disk_only_after_a_sync_or_a_commit_that_writes),
        in_scratch(after_a_failed_sync_no_commit_succeeds_until_the_database_has_every_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
