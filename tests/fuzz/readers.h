/* The smaller parsers share one fuzzer, since each program costs time to build and to run. The
 * first line of an input names a reader, which gets the rest. */
#pragma once

#include "fuzz.h"

typedef void Reader(const Buf *text);

/* pool_readers.c */
Reader read_pool_ads, read_event_log, read_invitation, read_docker_words;
/* machine_readers.c */
Reader read_kernel_files, read_git_answers, read_run_records, read_settings, read_delta;
/* user_readers.c */
Reader read_date, read_use_records, read_output, read_script;

/* For this input, every file that is read by name holds that text, and every program prints it. */
void readers_answer_with(const char *bytes, size_t length);
/* Makes a real file. The working folder is a temporary one, which starts empty for each input. */
void readers_put_file(const char *name, const Buf *content);
void readers_ignore(const char *format, ...) PRINTF_LIKE(1);
