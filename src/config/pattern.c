#include "config/pattern.h"

#include <pcre2.h>
#include <stdlib.h>

struct Pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

Pattern *pattern_new(const char *text, bool ignore_case, Error *error)
{
    int fault;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                                     ignore_case ? PCRE2_CASELESS : 0, &fault, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(fault, cause, sizeof cause);
        error_set(error, "\"%.200s\" is not a regular expression: %s", text, (const char *)cause);
        return NULL;
    }
    Pattern *pattern = NEW(Pattern);
    *pattern = (Pattern){code, pcre2_match_data_create(1, NULL)};
    return pattern;
}

bool pattern_matches(const Pattern *pattern, const char *name)
{
    return pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, pattern->match,
                       NULL) >= 0;
}

void pattern_destroy(Pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}
