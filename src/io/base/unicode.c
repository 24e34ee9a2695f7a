#include "io/base/unicode.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "sim/base/arena.h"

size_t utf8_character_size(const char *text)
{
    unsigned first = (unsigned char)text[0];
    if (first < 0x80)
        return first != 0;
    size_t size = 2 + (size_t)(first >= 0xe0) + (size_t)(first >= 0xf0);
    uint32_t code = first & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!utf8_continues(text[i]))
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return first >= 0xc0 && first < 0xf8 && code >= least[size] && code <= 0x10ffff && !surrogate
               ? size
               : 0;
}

size_t utf8_valid_length(const char *text, size_t length)
{
    size_t valid = 0;
    for (size_t size = 1; valid < length && size; valid += size)
        size = utf8_character_size(text + valid);
    return valid;
}

/* By its byte-order mark, or by the zero half of a first character that is ASCII. */
static const char *utf16_flavour(const unsigned char *bytes, size_t length)
{
    if (length < 2)
        return NULL;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    return (bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]) ? "UTF-16BE" : NULL;
}

bool utf16_to_utf8(const char *bytes, size_t length, struct text *result)
{
    const char *flavour = utf16_flavour((const unsigned char *)bytes, length);
    if (!flavour)
        return false;
    iconv_t converter = iconv_open("UTF-8", flavour);
    if ((intptr_t)converter == -1)
        return false;
    char *rest = (char *)bytes;
    for (bool going = true; going && length > 0;) {
        char buffer[4096], *end = buffer;
        size_t room = sizeof buffer;
        going = iconv(converter, &rest, &length, &end, &room) != (size_t)-1 || errno == E2BIG;
        text_append(result, buffer, (size_t)(end - buffer));
    }
    if (length > 0)
        text_add(result, "\xff");
    iconv_close(converter);
    return true;
}

const char *lookalike_hint(const char *text, size_t length)
{
    static const struct {
        const char *character, *hint;
    } lookalikes[] = {
        {"\u00a0", "; there is a no-break space (U+00A0) here: type a plain one"},
        {"\u202f", "; there is a no-break space (U+202F) here: remove it"},
        {"\u3000", "; there is a full-width space (U+3000) here: type a plain one"},
        {"\u200b", "; there is an invisible character (U+200B) here: remove it"},
        {"\ufeff", "; there is an invisible character (U+FEFF) here: remove it"},
        {"\u2212", "; there is a typeset minus (U+2212) here: type \"-\""},
        {"\u2013", "; there is a dash (U+2013) here: type \"-\""},
        {"\u00d7", "; there is a multiplication sign (U+00D7) here: type \"*\""},
        {"\u00b0", "; there is a degree sign (U+00B0) here: write 30*deg"},
        {"\u201c", "; there are curly quotes here: type straight ones"},
        {"\u2018", "; there are curly quotes here: type straight ones"},
        {"\uff1a", "; there is a full-width colon (U+FF1A) here: type \": \""},
        {"\uff0c", "; there is a full-width comma (U+FF0C) here: type \",\""},
    };
    for (size_t at = 0; at < length; at++) {
        for (size_t i = 0; (unsigned char)text[at] >= 0xc0 && i < COUNT_OF(lookalikes); i++) {
            const char *character = lookalikes[i].character;
            if (strncmp(text + at, character, strlen(character)) == 0)
                return lookalikes[i].hint;
        }
    }
    return "";
}
