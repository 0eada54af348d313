#include "gpu/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/text.h"

LibraryState library_open(const char *soname, const LibrarySymbol *symbols, size_t count,
                          void *table, Error *error)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        /* The loader names the file that it could not use: this one, or one that this one needs. */
        const char *cause = dlerror(), *rest = text_after(cause, soname);
        error_set(error, "cannot load %s%s%s", rest ? "" : soname, rest ? "" : ": ", cause);
        return rest && strstr(rest, "cannot open") ? LIBRARY_ABSENT : LIBRARY_BROKEN;
    }
    for (size_t i = 0; i < count; i++) {
        const void *function = dlsym(library, symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &function, sizeof function);
    }
    return LIBRARY_READY;
}
