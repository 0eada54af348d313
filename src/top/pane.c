#include "top/pane.h"

#include <string.h>
#include <sys/param.h>

void pane_fill(Pane *pane, const char *markup)
{
    strlist_clear(&pane->lines);
    while (*markup) {
        const size_t length = strcspn(markup, "\n");
        strlist_adopt(&pane->lines, xstrndup(markup, length));
        markup += length + (markup[length] != '\0');
    }
}

void pane_scroll(Pane *pane, int key, size_t height)
{
    const size_t last = pane->lines.count - MIN(pane->lines.count, height);
    const size_t distance = key == PRESS_UP || key == PRESS_DOWN    ? 1
                            : key == PRESS_HOME || key == PRESS_END ? pane->lines.count
                                                                    : height;
    if (key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME)
        pane->first -= MIN(pane->first, distance);
    if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == PRESS_END)
        pane->first += distance;
    pane->first = MIN(pane->first, last);
}

void pane_reveal(Pane *pane, size_t first, size_t count, size_t height)
{
    if (first + count > pane->first + height)
        pane->first = first + count - height;
    pane->first = MIN(pane->first, first);
}

bool pane_is_at_end(const Pane *pane, size_t height)
{
    return pane->first + height >= pane->lines.count;
}

void pane_clear(Pane *pane)
{
    strlist_clear(&pane->lines);
    pane->first = 0;
}
