/* Attribute names: their hash, and those that mean something of themselves. */
#include "base/text.h"
#include "classad/node.h"

static const struct {
    const char *text;
    NameRole role;
} roles[] = {
    {"my", NAME_MY},         {"self", NAME_MY},
    {"target", NAME_TARGET}, {"other", NAME_TARGET},
    {"root", NAME_ROOT},     {"toplevel", NAME_ROOT},
    {"parent", NAME_PARENT}, {"currenttime", NAME_CURRENT_TIME},
};

enum { CASE_BIT = 'a' - 'A' };

uint32_t name_hash(const char *name)
{
    /* Starting from an address, which differs from run to run, keeps a user from choosing names
     * that all collide. No order depends on the hash. */
    uint64_t hash = (uintptr_t)roles;
    for (; *name; name++) {
        const unsigned char byte = *name;
        hash = (hash ^ (byte >= 'A' && byte <= 'Z' ? byte | CASE_BIT : byte)) * 0x9e3779b97f4a7c15U;
    }
    return hash >> 32;
}

Name name_of(const char *text)
{
    Name name = {text, name_hash(text), NAME_ORDINARY};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if ((text[0] | CASE_BIT) == roles[i].text[0] && text_equal_nocase(text, roles[i].text))
            name.role = roles[i].role;
    return name;
}
