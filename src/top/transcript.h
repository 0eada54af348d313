/* What a program wrote, much as its terminal would have shown it, but harmless: of a line that it
 * redrew only the last form is left, and its escape sequences are dropped. */
#pragma once

#include "base/buf.h"

/* Adds whole lines of markup, none wider than `width`. */
void transcript_add(Buf *markup, const char *bytes, size_t length, size_t width);
