/* Private to this layer: splits an expression's text into tokens. */
#pragma once

#include "classad/operators.h"

typedef enum {
    TOKEN_END,
    TOKEN_BAD, /* the error is set, and no other token follows */
    TOKEN_LITERAL,
    TOKEN_NAME,
    TOKEN_OPERATOR,  /* + and - come as OP_ADD and OP_SUBTRACT */
    TOKEN_CHARACTER, /* any other: the one at `start` */
} TokenKind;

typedef struct {
    const char *source;
    Syntax syntax;
    Error *error;

    /* The present token: */
    TokenKind kind;
    const char *start;
    const char *end;
    Operator op;
    Value literal;
    Buf text; /* of a name or string */
} Lexer;

/* Reads the first token. */
Lexer lexer_start(const char *source, Syntax syntax, Error *error);
void lexer_advance(Lexer *lexer);
/* Sets the error, with the place of `at`, unless there is one already. Returns false. */
bool lexer_fail(Lexer *lexer, const char *at, const char *format, ...) PRINTF_LIKE(3);
void lexer_clear(Lexer *lexer);
DEFINE_AUTO(Lexer, lexer_clear)
