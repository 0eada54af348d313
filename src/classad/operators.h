/* Private to this layer: how each operator is written, and what it does to values. */
#pragma once

#include "classad/node.h"

typedef enum {
    OP_CHOOSE,      /* a ? b : c */
    OP_CHOOSE_SELF, /* a ? : c, which means a ?: c but binds loosely */
    OP_OR,
    OP_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_AND,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_IS,
    OP_ISNT,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_RIGHT_UNSIGNED,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_POSITIVE,
    OP_NEGATE,
    OP_NOT,
    OP_BIT_NOT,
    OP_DEFAULT, /* a ?: b */
    OP_SUBSCRIPT,
    OP_PARENTHESES,
    OPERATOR_COUNT,
} Operator;

typedef enum {
    BINDS_CHOICE,
    BINDS_OR,
    BINDS_AND,
    BINDS_BIT_OR,
    BINDS_BIT_XOR,
    BINDS_BIT_AND,
    BINDS_EQUALITY,
    BINDS_ORDER,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_UNARY,
    BINDS_POSTFIX,
} Precedence;

typedef struct {
    const char *symbol; /* NULL if it is not one token */
    Precedence precedence;
    const char *word; /* another spelling, which the new syntax prints */
} OperatorSyntax;

extern const OperatorSyntax operator_syntax[OPERATOR_COUNT];

Value operator_unary(Operator op, Value operand);
/* For those that always evaluate both sides: from OP_BIT_OR to OP_REMAINDER. */
Value operator_binary(Operator op, Value left, Value right);
/* What the logical operators make of a value: true, false, undefined or error. */
Value value_as_logical(Value value);
