/* Text files as people save them: any line ending, a byte-order mark, UTF-16, no final newline. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { TEXTFILE_LIMIT = 64 << 20 };

/* Each adds clean text: no mark, no NUL, every line ended by \n, and UTF-16 turned into UTF-8.
 * Other bytes stay as they are. `name` is what errors call the input. */
bool textfile_read(const char *path, Buf *text, Error *error);
bool textfile_read_fd(int fd, const char *name, Buf *text, Error *error);
bool textfile_decode(const Buf *bytes, const char *name, Buf *text, Error *error);
/* Runs a command line, with no shell, and adds what it prints. Quotes group its words. */
bool textfile_from_command(const char *command, Buf *text, Error *error);

/* Word processors and web pages put look-alikes in place of blanks, quotes and dashes. Describes
 * the first in the text, with its fix ("a no-break space (type a plain space)"), or is NULL. */
const char *textfile_lookalike(const char *text);
/* The same for one that cannot be seen and is the first or last character, which nobody means. */
const char *textfile_unseen_edge(const char *text);
/* Ends the error's message with that description, if the text has one. Returns false. */
bool textfile_blame_lookalike(const char *text, Error *error);
