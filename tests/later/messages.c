/* How the tests' later release differs, besides its version: every request, reply, plan and record
 * opens with a field that this one does not know. With $LATER_PROTOCOL, its protocol is the next.
 */
#include <stdlib.h>

#include "base/message.h"
#include "base/text.h"

void real_frame(const Message *message, Buf *output) __asm__("__real_message_frame");
bool real_send(int fd, const Message *message, Error *error) __asm__("__real_message_send");
void real_add_int(Message *message, const char *name,
                  int64_t value) __asm__("__real_message_add_int");
int64_t real_get_int(const Message *message, const char *name,
                     int64_t fallback) __asm__("__real_message_get_int");

void later_frame(const Message *message, Buf *output) __asm__("__wrap_message_frame");
bool later_send(int fd, const Message *message, Error *error) __asm__("__wrap_message_send");
void later_add_int(Message *message, const char *name,
                   int64_t value) __asm__("__wrap_message_add_int");
int64_t later_get_int(const Message *message, const char *name,
                      int64_t fallback) __asm__("__wrap_message_get_int");

static Message with_novelty(const Message *message)
{
    Message longer = {0};
    message_add(&longer, "novelty", "of a later release");
    buf_add_bytes(&longer.fields, message->fields.data, message->fields.length);
    return longer;
}

void later_frame(const Message *message, Buf *output)
{
    AUTO(Message) longer = with_novelty(message);
    real_frame(&longer, output);
}

bool later_send(int fd, const Message *message, Error *error)
{
    AUTO(Message) longer = with_novelty(message);
    return real_send(fd, &longer, error);
}

static int64_t lead_in(const char *name)
{
    return text_equal(name, "protocol") && getenv("LATER_PROTOCOL");
}

void later_add_int(Message *message, const char *name, int64_t value)
{
    real_add_int(message, name, value + lead_in(name));
}

int64_t later_get_int(const Message *message, const char *name, int64_t fallback)
{
    return real_get_int(message, name, fallback) - lead_in(name);
}
