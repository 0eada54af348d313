#include "config/origin.h"

#include "base/text.h"

char *origin_text(Origin origin)
{
    return origin.line ? xasprintf("%s:%d", origin.file, origin.line) : xstrdup(origin.file);
}

bool origin_is_built_in(Origin origin)
{
    return !origin.line && text_equal(origin.file, ORIGIN_BUILT_IN.file);
}

bool origin_wrap(Origin origin, Error *error)
{
    AUTO_FREE char *place = origin_text(origin);
    return error_wrap(error, "%s", place);
}
