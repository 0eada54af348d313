#include "doctor/findings.h"

#include <stdlib.h>

#include "base/text.h"

Finding *findings_add(Findings *findings, Severity severity, const char *code, const char *format,
                      ...)
{
    Finding *finding = PUSH(findings->items, findings->count);
    va_list arguments;
    va_start(arguments, format);
    *finding = (Finding){.severity = severity, .code = code, .text = xvasprintf(format, arguments)};
    va_end(arguments);
    return finding;
}

void finding_set_fix(Finding *finding, const char *format, ...)
{
    free(finding->fix);
    va_list arguments;
    va_start(arguments, format);
    finding->fix = xvasprintf(format, arguments);
    va_end(arguments);
}

size_t findings_count_faults(const Findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count += findings->items[i].severity == FINDING_FAULT;
    return count;
}

bool findings_have(const Findings *findings, const char *code)
{
    for (size_t i = 0; i < findings->count; i++)
        if (text_equal(findings->items[i].code, code))
            return true;
    return false;
}

void findings_clear(Findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        Finding *finding = &findings->items[i];
        free(finding->text);
        free(finding->fix);
        strlist_clear(&finding->changes);
        free(finding->file);
        free(finding->statement);
    }
    free(findings->items);
    *findings = (Findings){0};
}
