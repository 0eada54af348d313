/* Functions that make, take apart and format times. */
#include <inttypes.h>
#include <math.h>

#include "classad/functions.h"
#include "classad/times.h"

static Value local_now(const Call *call)
{
    return abstime_local((double)fn_time(call).integer);
}

/* An absolute time as it is, and a number as that many seconds in the local zone. */
static Value as_abstime(Value value)
{
    double seconds;
    if (value.type != VALUE_BOOL && value_to_real(value, &seconds))
        return abstime_local(seconds);
    return value.type == VALUE_ABSTIME ? value : ERROR_VALUE;
}

Value fn_time(const Call *call)
{
    call->evaluation->eval->used_time = true;
    return int_value(call->evaluation->eval->now);
}

Value fn_day_time(const Call *call)
{
    const struct tm now = abstime_calendar(local_now(call));
    return reltime_value(now.tm_hour * HOUR + now.tm_min * MINUTE + now.tm_sec);
}

Value fn_time_zone_offset(const Call *call)
{
    return reltime_value(local_now(call).zone);
}

Value fn_abs_time(const Call *call)
{
    if (!call->count)
        return local_now(call);
    Value time = call->values[0];
    if (time.type == VALUE_UNDEFINED)
        return time;
    if (time.type == VALUE_STRING)
        return call->count == 1 ? abstime_parse(time.string) : ERROR_VALUE;
    time = as_abstime(time.type == VALUE_RELTIME ? real_value(time.real) : time);
    if (call->count == 1 || call->values[0].type == VALUE_ABSTIME || time.type == VALUE_ERROR)
        return time;
    const Value zone = value_as_real(call->values[1]);
    return zone.type == VALUE_REAL ? abstime_from((double)time.integer, zone.real) : ERROR_VALUE;
}

Value fn_rel_time(const Call *call)
{
    const Value value = call->values[0];
    if (value.type == VALUE_STRING)
        return reltime_parse(value.string);
    if (value.type == VALUE_RELTIME)
        return value;
    const Value seconds = value_as_real(value);
    return seconds.type == VALUE_REAL && value.type != VALUE_BOOL ? reltime_from(seconds.real)
                                                                  : ERROR_VALUE;
}

Value fn_time_part(const Call *call)
{
    const Value time = call->values[0];
    if (time.type == VALUE_ABSTIME && call->variant != PART_DAYS) {
        const struct tm at = abstime_calendar(abstime_local((double)time.integer));
        const int parts[] = {
            [PART_YEAR] = at.tm_year + 1900, [PART_MONTH] = at.tm_mon + 1,
            [PART_DAY_OF_YEAR] = at.tm_yday, [PART_DAY_OF_MONTH] = at.tm_mday,
            [PART_DAY_OF_WEEK] = at.tm_wday, [PART_HOURS] = at.tm_hour,
            [PART_MINUTES] = at.tm_min,      [PART_SECONDS] = at.tm_sec,
        };
        return int_value(parts[call->variant]);
    }
    if (time.type != VALUE_RELTIME || call->variant < PART_DAYS)
        return ERROR_VALUE;
    const Span span = time_span_of((int64_t)time.real);
    const int64_t parts[] = {[PART_DAYS] = span.days,
                             [PART_HOURS] = span.hours,
                             [PART_MINUTES] = span.minutes,
                             [PART_SECONDS] = span.seconds};
    return int_value(span.negative ? -parts[call->variant] : parts[call->variant]);
}

static void split_abstime(Value time, Ad *parts)
{
    const struct tm at = abstime_calendar(time);
    ad_set_string(parts, "Type", "AbsoluteTime");
    ad_set_int(parts, "Year", at.tm_year + 1900);
    ad_set_int(parts, "Month", at.tm_mon + 1);
    ad_set_int(parts, "Day", at.tm_mday);
    ad_set_int(parts, "Hours", at.tm_hour);
    ad_set_int(parts, "Minutes", at.tm_min);
    ad_set_int(parts, "Seconds", at.tm_sec);
    ad_set_int(parts, "Offset", time.zone);
}

/* The sign goes on the first part that is not 0. */
static void split_reltime(double seconds, Ad *parts)
{
    const Span span = time_span_of((int64_t)seconds);
    const struct {
        const char *name;
        int64_t amount;
    } whole[] = {{"Days", span.days}, {"Hours", span.hours}, {"Minutes", span.minutes}};
    int sign = seconds < 0 ? -1 : 1;
    ad_set_string(parts, "Type", "RelativeTime");
    for (size_t i = 0; i < COUNT_OF(whole); i++) {
        ad_set_int(parts, whole[i].name, sign * whole[i].amount);
        sign = whole[i].amount ? 1 : sign;
    }
    ad_set_real(parts, "Seconds", sign * fmod(fabs(seconds), MINUTE));
}

Value fn_split_time(const Call *call)
{
    enum { AD_BYTES = 1024 };
    const Value value = call->values[0];
    const Value time = value.type == VALUE_RELTIME ? value : as_abstime(value);
    if (time.type == VALUE_ERROR || !spend_memory(call->evaluation, AD_BYTES))
        return ERROR_VALUE;
    Ad *parts = ad_new();
    if (time.type == VALUE_RELTIME)
        split_reltime(time.real, parts);
    else
        split_abstime(time, parts);
    const Scope *alone = keep_scope(call->evaluation, (Scope){0});
    return evaluate(call->evaluation, keep_expr(call->evaluation, expr_ad(parts)), alone);
}

Value fn_format_time(const Call *call)
{
    enum { LONGEST = 1024 };
    const Value time = call->count ? as_abstime(call->values[0]) : local_now(call);
    if (time.type != VALUE_ABSTIME)
        return ERROR_VALUE;
    const time_t instant = time.integer;
    struct tm calendar;
    if (!localtime_r(&instant, &calendar) || calendar.tm_gmtoff != time.zone) {
        calendar = abstime_calendar(time);
        calendar.tm_gmtoff = time.zone;
        calendar.tm_zone = time.zone ? "?" : "UTC";
    }
    char text[LONGEST];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* any format is safe for strftime() */
    const size_t length = strftime(text, sizeof text, call_string(call, 1, "%c"), &calendar);
#pragma GCC diagnostic pop
    return keep_string(call->evaluation, text, length);
}

Value fn_interval(const Call *call)
{
    int64_t seconds;
    if (!value_to_int(value_as_real(call->values[0]), &seconds))
        return ERROR_VALUE;
    const Span span = time_span_of(seconds);
    AUTO(Buf) text = {0};
    buf_add(&text, span.negative ? "-" : "");
    if (span.days)
        buf_addf(&text, "%" PRId64 "+%02d:%02d:%02d", span.days, span.hours, span.minutes,
                 span.seconds);
    else if (span.hours)
        buf_addf(&text, "%d:%02d:%02d", span.hours, span.minutes, span.seconds);
    else if (span.minutes)
        buf_addf(&text, "%d:%02d", span.minutes, span.seconds);
    else
        buf_addf(&text, "%d", span.seconds);
    return call_keep_text(call, &text);
}
