#include "readers.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

static const struct {
    const char *name;
    Reader *read;
} readers[] = {
    {"pool-ads", read_pool_ads},   {"event-log", read_event_log}, {"invitation", read_invitation},
    {"docker", read_docker_words}, {"kernel", read_kernel_files}, {"git", read_git_answers},
    {"records", read_run_records}, {"settings", read_settings},   {"date", read_date},
    {"uses", read_use_records},    {"output", read_output},       {"script", read_script},
    {"delta", read_delta},
};

static char folder[] = "/tmp/allot-fuzz-XXXXXX";
static int origin = -1;
static const char *answer;
static size_t answer_length;

void readers_answer_with(const char *bytes, size_t length)
{
    answer = bytes;
    answer_length = length;
}

bool fuzz_file_content(Buf *text)
{
    if (answer)
        buf_add_bytes(text, answer, answer_length);
    return answer;
}

bool fuzz_program_output(Buf *output)
{
    return fuzz_file_content(output);
}

void readers_put_file(const char *name, const Buf *content)
{
    AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    fuzz_require(fd >= 0 && fd_write_all(fd, buf_text(content), content->length));
}

void readers_ignore(const char *format, ...)
{
    (void)format;
}

static void remove_folder(void)
{
    tree_remove(folder, NULL);
}

static void make_folder(void)
{
    fuzz_require(mkdtemp(folder) && atexit(remove_folder) == 0);
    AUTO_FREE char *state = path_join(folder, "work/state");
    clearenv();
    setenv("ALLOT_HOME", state, 1);
    setenv("ALLOT_SYSROOT", folder, 1);
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    origin = open(".", O_PATH | O_CLOEXEC);
}

static void read_in_folder(Reader *read, const Buf *text)
{
    if (origin < 0)
        make_folder();
    AUTO_FREE char *work = path_join(folder, "work");
    fuzz_require(folder_make(work, S_IRWXU, NULL) && chdir(work) == 0);
    read(text);
    answer = NULL;
    fuzz_require(fchdir(origin) == 0 && tree_remove(work, NULL));
}

void fuzz_one(const Buf *input)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *rest = text_after(buf_text(input), readers[i].name);
        if (!rest || *rest++ != '\n')
            continue;
        AUTO(Buf) text = {0};
        buf_add_bytes(&text, rest, input->length - (size_t)(rest - input->data));
        read_in_folder(readers[i].read, &text);
    }
}
