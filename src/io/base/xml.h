/* Writing any bytes into XML as text. */
#ifndef OHAOSIM_IO_BASE_XML_H
#define OHAOSIM_IO_BASE_XML_H

#include "sim/base/text.h"

/* The text may be NULL. What XML cannot hold becomes U+FFFD. */
void xml_add_text(struct text *xml, const char *text);
/* With a space before it. */
void xml_add_attribute(struct text *xml, const char *name, const char *value);

#endif
