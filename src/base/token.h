/* Names that nothing else has. */
#pragma once

typedef struct {
    char text[17];
} Token;

/* 64 random bits, in hexadecimal. */
Token token_new(void);
