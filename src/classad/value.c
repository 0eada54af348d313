#include "classad/value.h"

#include "classad/node.h"

bool value_to_real(Value value, double *result)
{
    if (value.type == VALUE_REAL)
        *result = value.real;
    else if (value.type == VALUE_INT)
        *result = (double)value.integer;
    else if (value.type == VALUE_BOOL)
        *result = value.boolean;
    else
        return false;
    return true;
}

bool value_to_int(Value value, int64_t *result)
{
    double real;
    if (value.type == VALUE_INT)
        *result = value.integer;
    else if (value_to_real(value, &real) && real >= -0x1p63 && real < 0x1p63)
        *result = (int64_t)real;
    else
        return false;
    return true;
}

bool value_to_bool(Value value, bool *result)
{
    double real;
    if (!value_to_real(value, &real))
        return false;
    *result = real != 0;
    return true;
}

bool value_is_true(Value value)
{
    bool truth;
    return value_to_bool(value, &truth) && truth;
}

Expr *value_to_expr(Value value)
{
    if (value.type == VALUE_LIST)
        return expr_ref(value.list);
    if (value.type == VALUE_AD)
        return expr_ad(ad_flatten(value.ad));
    return value.type == VALUE_REAL ? expr_real(value.real) : node_literal(value);
}
