/* Functions that convert, round and draw numbers. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "classad/functions.h"

Value value_as_real(Value value)
{
    double real;
    if (value_to_real(value, &real))
        return real_value(real);
    if (value.type == VALUE_ABSTIME || value.type == VALUE_RELTIME)
        return real_value(value.type == VALUE_ABSTIME ? (double)value.integer
                                                      : (double)(int64_t)value.real);
    if (value.type != VALUE_STRING)
        return value.type == VALUE_UNDEFINED ? value : ERROR_VALUE;
    char *end;
    real = strtod(value.string, &end);
    return end == value.string ? ERROR_VALUE : real_value(real);
}

/* Error for what is not a number, or too large. */
static Value rounded(Value value, double (*round_off)(double))
{
    if (value.type == VALUE_INT)
        return value;
    int64_t integer;
    if (value.type == VALUE_STRING && text_to_int(value.string, &integer))
        return int_value(integer);
    value = value_as_real(value);
    if (value.type != VALUE_REAL || !value_to_int(real_value(round_off(value.real)), &integer))
        return ERROR_VALUE;
    return int_value(integer);
}

Value fn_int(const Call *call)
{
    return rounded(call->values[0], trunc);
}

Value fn_round(const Call *call)
{
    static double (*const ways[])(double) = {
        [ROUND_DOWN] = floor, [ROUND_UP] = ceil, [ROUND_TO_EVEN] = rint};
    return rounded(call->values[0], ways[call->variant]);
}

Value fn_real(const Call *call)
{
    return value_as_real(call->values[0]);
}

Value fn_bool(const Call *call)
{
    const Value value = call->values[0];
    if (value.type == VALUE_STRING) {
        const bool truth = text_equal_nocase(value.string, "true");
        return truth || text_equal_nocase(value.string, "false") ? bool_value(truth)
                                                                 : UNDEFINED_VALUE;
    }
    const Value number = value_as_real(value);
    return number.type == VALUE_REAL && value.type != VALUE_ABSTIME ? bool_value(number.real != 0)
                                                                    : ERROR_VALUE;
}

static Value integer_power(int64_t base, int64_t exponent)
{
    int64_t result = 1;
    for (; exponent; exponent /= 2) {
        if (exponent % 2 && __builtin_mul_overflow(result, base, &result))
            return ERROR_VALUE;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return ERROR_VALUE;
    }
    return int_value(result);
}

Value fn_pow(const Call *call)
{
    Value base = call->values[0];
    Value exponent = call->values[1];
    if (base.type == VALUE_INT && exponent.type == VALUE_INT && exponent.integer >= 0)
        return integer_power(base.integer, exponent.integer);
    base = value_as_real(base);
    exponent = value_as_real(exponent);
    if (base.type != VALUE_REAL || exponent.type != VALUE_REAL)
        return ERROR_VALUE;
    return real_value(pow(base.real, exponent.real));
}

static Value next_multiple(Value amount, Value step)
{
    const Value real_step = value_as_real(step);
    if (real_step.type != VALUE_REAL)
        return ERROR_VALUE;
    if (fabs(real_step.real) <= 1e-8)
        return amount;
    if (amount.type != VALUE_INT || step.type != VALUE_INT)
        return real_value(ceil(value_as_real(amount).real / real_step.real) * real_step.real);
    int64_t top;
    if (step.integer == INT64_MIN || __builtin_add_overflow(amount.integer, step.integer - 1, &top))
        return ERROR_VALUE;
    return int_value(step.integer == -1 ? top : top - top % step.integer);
}

Value fn_quantize(const Call *call)
{
    const Value amount = call->values[0];
    const Value steps = call->values[1];
    const Value real_amount = value_as_real(amount);
    if (real_amount.type != VALUE_REAL)
        return ERROR_VALUE;
    if (steps.type != VALUE_LIST)
        return next_multiple(amount, steps);
    Value step = int_value(0);
    for (size_t i = 0; i < steps.list->count; i++) {
        step = evaluate_item(call->evaluation, steps, i);
        const Value real_step = value_as_real(step);
        if (real_step.type != VALUE_REAL)
            return ERROR_VALUE;
        if (real_step.real >= real_amount.real)
            return step;
    }
    return next_multiple(amount, step);
}

/* SplitMix64, which does well from any seed. */
static uint64_t next_random(Eval *eval)
{
    eval->used_randomness = true;
    uint64_t bits = eval->seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

Value fn_random(const Call *call)
{
    const Value bound = call->count ? call->values[0] : real_value(1);
    const uint64_t bits = next_random(call->evaluation->eval);
    if (bound.type == VALUE_INT && bound.integer > 0)
        return int_value((int64_t)(bits % (uint64_t)bound.integer));
    if (bound.type == VALUE_REAL && bound.real > 0)
        return real_value((double)(bits >> 11) * 0x1p-53 * bound.real);
    return ERROR_VALUE;
}
