/* Expands $(NAME), $(NAME:default), $(DOLLAR) and the macro functions, such as $ENV() and $Fnx().
 * $$(...) is left for the match, though macros inside it are expanded. What comes from a literal
 * macro or from the environment is not looked at again. */
#pragma once

#include "base/buf.h"
#include "config/macros.h"

enum {
    EXPAND_DEPTH_LIMIT = 200,
    EXPAND_SIZE_LIMIT = 16 << 20,
    EXPAND_STEP_LIMIT = 1000000, /* references and calls in one expansion */
};

/* Reported beside the caller's own live bits where the result may differ each time. */
enum { LIVE_RANDOM = 1 << 30 };

/* Each adds the result to `output`, marks what it reads as used, and ors into *live (which may be
 * NULL) the live bits of what it read. An unset macro is empty. Errors give the cause alone: the
 * caller knows the file, line and name. */
bool expand_text(Macros *macros, const char *text, Buf *output, unsigned *live, Error *error);
/* The value of a macro of this table. NULL adds nothing. */
bool expand_macro(Macros *macros, const Macro *macro, Buf *output, unsigned *live, Error *error);

/* Whether $FUNCTION(NAME) reads the macro NAME. */
bool expand_takes_macro_name(Span function);
