/* The entry point, and a world without files or programs: inputs can name both, so the linker puts
 * these in place of the functions that would reach them. */
#include "fuzz.h"

#include <errno.h>
#include <glob.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(Buf) input = {0};
    buf_add_bytes(&input, bytes, size);
    fuzz_one(&input);
    return 0;
}

static bool refuse(Error *error)
{
    errno = ENOENT;
    return error_set(error, "not while fuzzing");
}

bool no_file(const char *path, Buf *text, size_t limit, Error *error) IN_PLACE_OF(file_read);
bool no_file(const char *path, Buf *text, size_t limit, Error *error)
{
    (void)path, (void)text, (void)limit;
    return refuse(error);
}

bool no_folder(const char *path, void *names, Error *error) IN_PLACE_OF(folder_list);
bool no_folder(const char *path, void *names, Error *error)
{
    (void)path, (void)names;
    return refuse(error);
}

__attribute__((weak)) bool fuzz_program_output(Buf *output)
{
    (void)output;
    return false;
}

bool no_program(char *const *argv, Buf *output, size_t limit, int64_t deadline_ms, Error *error)
    IN_PLACE_OF(process_capture);
bool no_program(char *const *argv, Buf *output, size_t limit, int64_t deadline_ms, Error *error)
{
    (void)argv, (void)limit, (void)deadline_ms;
    return fuzz_program_output(output) || refuse(error);
}

int no_match(const char *pattern, int flags, void *on_error, glob_t *found) IN_PLACE_OF(glob);
int no_match(const char *pattern, int flags, void *on_error, glob_t *found)
{
    (void)pattern, (void)flags, (void)on_error;
    *found = (glob_t){0};
    return GLOB_NOMATCH;
}
