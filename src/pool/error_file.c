#include "pool/error_file.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/files.h"
#include "pool/slot.h"

static struct posix_acl_xattr_entry acl_entry(unsigned tag, unsigned rights, uid_t user)
{
    return (struct posix_acl_xattr_entry){htole16(tag), htole16(rights & S_IRWXO), htole32(user)};
}

/* As `setfacl -m u:USER:x`. */
static bool let_pass(const char *folder, mode_t mode, uid_t user)
{
    const uid_t nobody = (uid_t)ACL_UNDEFINED_ID;
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } acl = {
        {htole32(POSIX_ACL_XATTR_VERSION)},
        {
            acl_entry(ACL_USER_OBJ, mode >> 6, nobody),
            acl_entry(ACL_USER, ACL_EXECUTE, user),
            acl_entry(ACL_GROUP_OBJ, mode >> 3, nobody),
            acl_entry(ACL_MASK, mode >> 3 | ACL_EXECUTE, nobody),
            acl_entry(ACL_OTHER, mode, nobody),
        },
    };
    return setxattr(folder, "system.posix_acl_access", &acl, sizeof acl, 0) == 0;
}

/* The starter's user is the one who wrote the slot's ad. */
static bool open_to_starter(const char *path, Error *error)
{
    AUTO_FREE char *folder = path_parent(path);
    const char *slot_ad = getenv(SLOT_AD_VARIABLE);
    struct stat ours;
    struct stat starters;
    if (!slot_ad || stat(slot_ad, &starters) != 0 || stat(folder, &ours) != 0 ||
        starters.st_uid == ours.st_uid || (ours.st_mode & S_IXOTH))
        return true;
    return (chmod(path, 0644) == 0 && let_pass(folder, ours.st_mode, starters.st_uid)) ||
           error_system(error, "HTCondor's starter cannot be let in to read %s", path);
}

bool error_file_write(const char *reason, bool let_starter_in, Error *error)
{
    const char *path = getenv("_CONDOR_WRAPPER_ERROR_FILE");
    if (!path)
        return true;
    AUTO(Buf) line = {0};
    buf_add(&line, "allot: ");
    buf_add_printable(&line, reason);
    buf_add_char(&line, '\n');
    return file_write(path, line.data, line.length, 0644, error) &&
           (!let_starter_in || open_to_starter(path, error));
}
