#include "classad/operators.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "classad/times.h"

const OperatorSyntax operator_syntax[OPERATOR_COUNT] = {
    [OP_CHOOSE] = {"?", BINDS_CHOICE},
    [OP_CHOOSE_SELF] = {NULL, BINDS_CHOICE},
    [OP_OR] = {"||", BINDS_OR},
    [OP_AND] = {"&&", BINDS_AND},
    [OP_BIT_OR] = {"|", BINDS_BIT_OR},
    [OP_BIT_XOR] = {"^", BINDS_BIT_XOR},
    [OP_BIT_AND] = {"&", BINDS_BIT_AND},
    [OP_EQUAL] = {"==", BINDS_EQUALITY},
    [OP_NOT_EQUAL] = {"!=", BINDS_EQUALITY},
    [OP_IS] = {"=?=", BINDS_EQUALITY, "is"},
    [OP_ISNT] = {"=!=", BINDS_EQUALITY, "isnt"},
    [OP_LESS] = {"<", BINDS_ORDER},
    [OP_LESS_OR_EQUAL] = {"<=", BINDS_ORDER},
    [OP_GREATER] = {">", BINDS_ORDER},
    [OP_GREATER_OR_EQUAL] = {">=", BINDS_ORDER},
    [OP_SHIFT_LEFT] = {"<<", BINDS_SHIFT},
    [OP_SHIFT_RIGHT] = {">>", BINDS_SHIFT},
    [OP_SHIFT_RIGHT_UNSIGNED] = {">>>", BINDS_SHIFT},
    [OP_ADD] = {"+", BINDS_SUM},
    [OP_SUBTRACT] = {"-", BINDS_SUM},
    [OP_MULTIPLY] = {"*", BINDS_PRODUCT},
    [OP_DIVIDE] = {"/", BINDS_PRODUCT},
    [OP_REMAINDER] = {"%", BINDS_PRODUCT},
    [OP_POSITIVE] = {"+", BINDS_UNARY},
    [OP_NEGATE] = {"-", BINDS_UNARY},
    [OP_NOT] = {"!", BINDS_UNARY},
    [OP_BIT_NOT] = {"~", BINDS_UNARY},
    [OP_DEFAULT] = {"?:", BINDS_POSTFIX},
    [OP_SUBSCRIPT] = {NULL, BINDS_POSTFIX},
    [OP_PARENTHESES] = {NULL, BINDS_POSTFIX},
};

Value value_as_logical(Value value)
{
    bool truth;
    if (value_to_bool(value, &truth))
        return bool_value(truth);
    return value.type == VALUE_UNDEFINED ? value : ERROR_VALUE;
}

Value operator_unary(Operator op, Value operand)
{
    if (op == OP_NOT) {
        const Value truth = value_as_logical(operand);
        return truth.type == VALUE_BOOL ? bool_value(!truth.boolean) : truth;
    }
    if (value_is_exceptional(operand))
        return operand;
    if (op == OP_BIT_NOT)
        return operand.type == VALUE_INT ? int_value(~operand.integer) : ERROR_VALUE;
    if (operand.type != VALUE_INT && operand.type != VALUE_REAL && operand.type != VALUE_RELTIME)
        return ERROR_VALUE;
    if (op == OP_POSITIVE)
        return operand;
    if (operand.type == VALUE_INT)
        return int_value((int64_t)(0 - (uint64_t)operand.integer));
    return operand.type == VALUE_REAL ? real_value(-operand.real) : reltime_from(-operand.real);
}

static Value identical(Value left, Value right)
{
    if (left.type != right.type)
        return bool_value(false);
    switch (left.type) {
    case VALUE_UNDEFINED:
    case VALUE_ERROR:
        return bool_value(true);
    case VALUE_STRING:
        return bool_value(strcmp(left.string, right.string) == 0);
    case VALUE_ABSTIME:
        return bool_value(left.integer == right.integer && left.zone == right.zone);
    default:
        return operator_binary(OP_EQUAL, left, right);
    }
}

/* All three are false when a side is not a number (NaN). */
static Value compared(Operator op, bool less, bool equal, bool greater)
{
    switch (op) {
    case OP_EQUAL:
        return bool_value(equal);
    case OP_NOT_EQUAL:
        return bool_value(!equal);
    case OP_LESS:
        return bool_value(less);
    case OP_LESS_OR_EQUAL:
        return bool_value(less || equal);
    case OP_GREATER:
        return bool_value(greater);
    default:
        return bool_value(greater || equal);
    }
}

static Value compare(Operator op, Value a, Value b)
{
    if (a.type != b.type || value_is_compound(a))
        return ERROR_VALUE;
    if (a.type == VALUE_REAL || a.type == VALUE_RELTIME)
        return compared(op, isless(a.real, b.real), a.real == b.real, isgreater(a.real, b.real));
    const int order = a.type == VALUE_STRING ? strcasecmp(a.string, b.string)
                                             : (a.integer > b.integer) - (a.integer < b.integer);
    return compared(op, (order < 0), order == 0, (order > 0));
}

static int64_t bitwise(Operator op, int64_t left, int64_t right)
{
    const unsigned shift = (uint64_t)right % 64;
    switch (op) {
    case OP_BIT_OR:
        return left | right;
    case OP_BIT_XOR:
        return left ^ right;
    case OP_BIT_AND:
        return left & right;
    case OP_SHIFT_LEFT:
        return (int64_t)((uint64_t)left << shift);
    case OP_SHIFT_RIGHT:
        return left >> shift;
    default:
        return (int64_t)((uint64_t)left >> shift);
    }
}

/* Integers wrap around. */
static Value integer_arithmetic(Operator op, int64_t left, int64_t right)
{
    if (op == OP_ADD)
        return int_value((int64_t)((uint64_t)left + (uint64_t)right));
    if (op == OP_SUBTRACT)
        return int_value((int64_t)((uint64_t)left - (uint64_t)right));
    if (op == OP_MULTIPLY)
        return int_value((int64_t)((uint64_t)left * (uint64_t)right));
    if (right == 0)
        return ERROR_VALUE;
    if (left == INT64_MIN && right == -1)
        return int_value(op == OP_DIVIDE ? INT64_MAX : 0);
    return int_value(op == OP_DIVIDE ? left / right : left % right);
}

static double calculate(Operator op, double left, double right)
{
    if (op == OP_ADD || op == OP_SUBTRACT)
        return op == OP_ADD ? left + right : left - right;
    return op == OP_MULTIPLY ? left * right : left / right;
}

/* As in HTCondor, overflow is an error only upwards. */
static Value real_arithmetic(Operator op, double left, double right)
{
    const double result = calculate(op, left, right);
    return op == OP_REMAINDER || result == INFINITY ? ERROR_VALUE : real_value(result);
}

static Value time_arithmetic(Operator op, Value left, Value right)
{
    const bool additive = op == OP_ADD || op == OP_SUBTRACT;
    if ((op == OP_ADD && right.type == VALUE_ABSTIME && left.type == VALUE_RELTIME) ||
        (op == OP_MULTIPLY && right.type == VALUE_RELTIME && left.type != VALUE_RELTIME))
        return time_arithmetic(op, right, left);
    if (op == OP_SUBTRACT && left.type == VALUE_ABSTIME && right.type == VALUE_ABSTIME)
        return reltime_from((double)(left.integer - right.integer));
    if (additive && left.type == VALUE_ABSTIME && right.type == VALUE_RELTIME)
        return abstime_from(calculate(op, (double)left.integer, trunc(right.real)), left.zone);
    if (left.type != VALUE_RELTIME || right.type == VALUE_BOOL || op == OP_REMAINDER)
        return ERROR_VALUE;
    double operand = right.real;
    if (additive ? right.type != VALUE_RELTIME : !value_to_real(right, &operand))
        return ERROR_VALUE;
    return reltime_from(calculate(op, left.real, operand));
}

/* Truth values count as integers, and an integer beside a real as a real. */
static Value promoted(Value value, Value other)
{
    if (value.type == VALUE_BOOL)
        value = int_value(value.boolean);
    if (value.type == VALUE_INT && other.type == VALUE_REAL)
        value = real_value((double)value.integer);
    return value;
}

Value operator_binary(Operator op, Value left, Value right)
{
    if (op == OP_IS)
        return identical(left, right);
    if (op == OP_ISNT)
        return operator_unary(OP_NOT, identical(left, right));
    if (left.type == VALUE_ERROR || right.type == VALUE_ERROR)
        return ERROR_VALUE;
    if (left.type == VALUE_UNDEFINED || right.type == VALUE_UNDEFINED)
        return UNDEFINED_VALUE;

    const Precedence level = operator_syntax[op].precedence;
    if (level <= BINDS_BIT_AND || level == BINDS_SHIFT) {
        if (left.type != VALUE_INT || right.type != VALUE_INT)
            return ERROR_VALUE;
        return int_value(bitwise(op, left.integer, right.integer));
    }
    if (left.type != VALUE_RELTIME && right.type != VALUE_RELTIME) {
        left = promoted(left, right);
        right = promoted(right, left);
    }
    if (level == BINDS_EQUALITY || level == BINDS_ORDER)
        return compare(op, left, right);
    if (left.type == VALUE_INT && right.type == VALUE_INT)
        return integer_arithmetic(op, left.integer, right.integer);
    if (left.type == VALUE_REAL && right.type == VALUE_REAL)
        return real_arithmetic(op, left.real, right.real);
    return time_arithmetic(op, left, right);
}
