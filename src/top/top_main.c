/* libexec/allot/top, which `allot top` runs: takes each key to the view that is open. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"
#include "top/job_view.h"
#include "top/queue_view.h"
#include "top/removal.h"

typedef struct {
    Feed feed;
    QueueView queue;
    JobView job;
    Removal removal;
    bool is_asking; /* whether to carry out the removal */
    Buf notice;     /* markup: that question, or what came of the latest key */
    bool is_done;
} Top;

static void top_clear(Top *top)
{
    feed_clear(&top->feed);
    pane_clear(&top->queue.pane);
    job_view_close(&top->job);
    buf_clear(&top->notice);
}
DEFINE_AUTO(Top, top_clear)

static void act_in_queue(Top *top, int key)
{
    const QueueRow *row = queue_view_selection(&top->queue, &top->feed.snapshot);
    top->is_done = key == 'q';
    if (row && (key == PRESS_ENTER || key == 'o' || key == 'w'))
        job_view_open(&top->job, &top->feed, row->job, key == 'w' ? TOPIC_WHY : TOPIC_OUTPUT);
    if (row && (key == 'x' || key == PRESS_DELETE)) {
        top->queue.is_placed = true;
        top->is_asking = removal_propose(&top->removal, row, &top->feed, &top->notice);
    }
}

static void act_in_job(Top *top, int key)
{
    if (key == 'q' || key == PRESS_BACK)
        job_view_close(&top->job);
    else if (key == 'w' || key == 'o' || (key == PRESS_ENTER && top->job.topic == TOPIC_WHY))
        job_view_open(&top->job, &top->feed, top->job.job, key == 'w' ? TOPIC_WHY : TOPIC_OUTPUT);
}

static void answer(Top *top, int key)
{
    top->is_asking = false;
    if (key == 'y' || key == 'Y') {
        removal_carry_out(&top->removal, &top->feed, &top->notice);
        top->feed.due_ms = 0;
    } else {
        buf_add(&top->notice, "Nothing was removed.");
    }
}

static void act(Top *top, int key)
{
    buf_truncate(&top->notice, 0);
    (top->is_asking ? answer : top->job.job ? act_in_job : act_in_queue)(top, key);
}

static void add_title(const Top *top, Buf *title)
{
    const time_t taken = (time_t)top->feed.snapshot.taken;
    char time_of_day[sizeof "12:34:56"] = "";
    struct tm parts;
    struct utsname machine;
    if (localtime_r(&taken, &parts))
        strftime(time_of_day, sizeof time_of_day, "%T", &parts);
    if (!top->feed.client) {
        AUTO_FREE char *text =
            xasprintf("Not live since %s: %s", time_of_day, top->feed.trouble.message);
        markup_add(title, STYLE_BAD, text);
    } else if (top->job.job) {
        job_view_add_title(&top->job, title);
    } else {
        markup_add(title, STYLE_STRONG, uname(&machine) == 0 ? machine.nodename : "allot");
        buf_addf(title, "  %s", time_of_day);
    }
}

/* The way out comes first, so that a narrow screen shows it. */
static void add_keys(const Top *top, const Pane *pane, Room room, Buf *footer)
{
    const char *keys =
        !top->job.job
            ? (top->feed.snapshot.row_count ? "q quit,Up/Down select,Enter output,w why,x remove"
                                            : "q quit")
        : top->job.topic == TOPIC_WHY ? "q back,Enter output"
                                      : "q back,Up/Down scroll,f follow,Tab stdout/stderr,w why";
    AUTO(StrList) entries = {0};
    strlist_split(&entries, keys, ",");
    for (size_t i = 0; i < entries.count; i++) {
        char *meaning = entries.items[i];
        markup_add(footer, STYLE_STRONG, strsep(&meaning, " "));
        buf_addf(footer, " %s   ", meaning);
    }
    if (!pane_is_at_end(pane, room.height))
        markup_add(footer, STYLE_FAINT, "(more below)");
}

/* The key is for the open view to move by. */
static void draw(Top *top, int key)
{
    const Room room = terminal_room();
    if (top->job.job)
        job_view_update(&top->job, &top->feed, key, room);
    else
        queue_view_update(&top->queue, &top->feed, key, room);
    const Pane *pane = top->job.job ? &top->job.pane : &top->queue.pane;
    AUTO(Buf) title = {0};
    AUTO(Buf) footer = {0};
    add_title(top, &title);
    if (top->notice.length)
        buf_addf(&footer, "%s   ", buf_text(&top->notice));
    if (!top->is_asking)
        add_keys(top, pane, room, &footer);
    terminal_draw(&(Frame){buf_text(&title), &pane->lines, pane->first, buf_text(&footer),
                           .is_stale = !top->feed.client});
}

static void serve(Top *top)
{
    for (int key = PRESS_NONE; !top->is_done;) {
        if (clock_ms() >= top->feed.due_ms) {
            feed_refresh(&top->feed);
            if (top->job.job)
                job_view_refresh(&top->job, &top->feed);
        }
        draw(top, key);
        key = terminal_read_key(top->feed.due_ms);
        if (key == PRESS_HANGUP)
            return;
        if (key != PRESS_NONE)
            act(top, key);
    }
}

static bool run(Error *error)
{
    AUTO(Top) top = {0};
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, "`allot top` needs a terminal (`allot` alone prints the same once; "
                                "over ssh, add -t)");
    if (!feed_start(&top.feed, error) || !terminal_open(error))
        return false;
    serve(&top);
    terminal_close();
    return true;
}

int main(void)
{
    Error error;
    if (run(&error))
        return EXIT_SUCCESS;
    command_warn("%s", error.message);
    return EXIT_FAILURE;
}
