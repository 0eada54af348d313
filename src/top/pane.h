/* Lines of markup, and the part of them that is on the screen. {0} is an empty one. */
#pragma once

#include "top/terminal.h"

typedef struct {
    StrList lines;
    size_t first; /* on the screen */
} Pane;

/* Replaces the lines, and keeps the place. */
void pane_fill(Pane *pane, const char *markup);
/* Scrolls as the key says, if it says so, and never past the end. */
void pane_scroll(Pane *pane, int key, size_t height);
/* Scrolls as little as shows those lines, or as many as fit from the first. */
void pane_reveal(Pane *pane, size_t first, size_t count, size_t height);
bool pane_is_at_end(const Pane *pane, size_t height);
void pane_clear(Pane *pane);
