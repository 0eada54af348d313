#include "config/textfile.h"

#include <string.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { COMMAND_TIMEOUT_MS = 10 * 60 * 1000, END_OF_FILE_MARK = 0x1a };

typedef enum { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

/* Without a mark, UTF-16 shows in the NUL halves of its first two characters. */
static Encoding encoding_of(const unsigned char *bytes, size_t length)
{
    if (length >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        return ENCODING_UTF16_LITTLE;
    if (length >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        return ENCODING_UTF16_BIG;
    if (length < 4 || length % 2 || !memchr(bytes, '\n', length))
        return ENCODING_BYTES;
    if (bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return ENCODING_UTF16_LITTLE;
    return !bytes[0] && bytes[1] && !bytes[2] && bytes[3] ? ENCODING_UTF16_BIG : ENCODING_BYTES;
}

static void add_utf8(Buf *text, uint32_t code)
{
    static const unsigned lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buf_add_char(text, (char)(lead[more] | code >> (6 * more)));
    while (more--)
        buf_add_char(text, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

static uint32_t utf16_unit(const unsigned char *at, Encoding encoding)
{
    return encoding == ENCODING_UTF16_BIG ? at[0] * 256U + at[1] : at[1] * 256U + at[0];
}

static bool from_utf16(const unsigned char *bytes, size_t length, Encoding encoding, Buf *text)
{
    if (length % 2)
        return false;
    for (size_t i = 0; i < length; i += 2) {
        uint32_t code = utf16_unit(bytes + i, encoding);
        if (code >= 0xd800 && code < 0xe000) {
            i += 2;
            const uint32_t low = i < length ? utf16_unit(bytes + i, encoding) : 0;
            if (code >= 0xdc00 || low < 0xdc00 || low >= 0xe000)
                return false;
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        add_utf8(text, code);
    }
    return true;
}

static bool add_clean_lines(const Buf *bytes, const char *name, Buf *text, Error *error)
{
    const char *at = buf_text(bytes), *end = at + bytes->length;
    if (at < end && end[-1] == END_OF_FILE_MARK)
        end--;
    for (int line = 1; at < end; line++) {
        /* Joining files leaves marks in the middle. */
        while (text_after(at, BYTE_ORDER_MARK))
            at += strlen(BYTE_ORDER_MARK);
        const char *stop = at + strcspn(at, "\r\n");
        if (stop < end && !*stop)
            return error_set(error, "%s:%d: a NUL byte, so this is not text (save it as UTF-8)",
                             name, line);
        buf_add_bytes(text, at, (size_t)((stop < end ? stop : end) - at));
        buf_add_char(text, '\n');
        if (stop >= end)
            break;
        /* Converting a file twice leaves CR CR LF. */
        at = stop + (text_after(stop, "\r\r\n") ? 3 : text_after(stop, "\r\n") ? 2 : 1);
    }
    return true;
}

bool textfile_decode(const Buf *bytes, const char *name, Buf *text, Error *error)
{
    const unsigned char *data = (const unsigned char *)buf_text(bytes);
    const Encoding encoding = encoding_of(data, bytes->length);
    if (encoding == ENCODING_BYTES)
        return add_clean_lines(bytes, name, text, error);
    AUTO(Buf) converted = {0};
    if (!from_utf16(data, bytes->length, encoding, &converted))
        return error_set(error, "%s: damaged UTF-16 text (save it as UTF-8)", name);
    return add_clean_lines(&converted, name, text, error);
}

bool textfile_read(const char *path, Buf *text, Error *error)
{
    AUTO(Buf) bytes = {0};
    return file_read(path, &bytes, TEXTFILE_LIMIT, error) &&
           textfile_decode(&bytes, path, text, error);
}

bool textfile_read_fd(int fd, const char *name, Buf *text, Error *error)
{
    AUTO(Buf) bytes = {0};
    if (!fd_read_all(fd, &bytes, TEXTFILE_LIMIT, NO_DEADLINE, error))
        return error_wrap(error, "cannot read %s", name);
    return textfile_decode(&bytes, name, text, error);
}

static bool split_command(const char *command, StrList *words, Error *error)
{
    for (const char *at = text_skip_blanks(command); *at; at = text_skip_blanks(at)) {
        AUTO(Buf) word = {0};
        char quote = '\0';
        for (; *at && (quote || !strchr(TEXT_BLANKS, *at)); at++) {
            if (*at == quote)
                quote = '\0';
            else if (!quote && (*at == '"' || *at == '\''))
                quote = *at;
            else
                buf_add_char(&word, *at);
        }
        if (quote)
            return error_set(error, "the command has a %c that is not closed", quote);
        strlist_adopt(words, buf_take(&word));
    }
    return words->count || error_set(error, "the command is missing");
}

bool textfile_from_command(const char *command, Buf *text, Error *error)
{
    AUTO(StrList) words = {0};
    AUTO(Buf) bytes = {0};
    return split_command(command, &words, error) &&
           process_capture(words.items, &bytes, TEXTFILE_LIMIT, clock_ms() + COMMAND_TIMEOUT_MS,
                           error) &&
           textfile_decode(&bytes, command, text, error);
}
