#include "io/base/xml.h"

#include <string.h>

#include "io/base/unicode.h"

/* XML 1.0 cannot hold most control characters, U+FFFE or U+FFFF, even as references. */
void xml_add_text(struct text *xml, const char *text)
{
    while (text && *text) {
        size_t size = utf8_character_size(text);
        if (strchr("<>&\"\t\n\r", *text))
            text_format(xml, "&#%d;", *text);
        else if (size == 0 || (unsigned char)*text < ' ' || strncmp(text, "\xef\xbf\xbe", 3) == 0 ||
                 strncmp(text, "\xef\xbf\xbf", 3) == 0)
            text_add(xml, "\xef\xbf\xbd");
        else
            text_append(xml, text, size);
        text += size ? size : 1;
    }
}

void xml_add_attribute(struct text *xml, const char *name, const char *value)
{
    text_format(xml, " %s=\"", name);
    xml_add_text(xml, value);
    text_add(xml, "\"");
}
