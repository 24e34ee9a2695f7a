/* What `explain` knows, as JSON: {"topic", "kind", "summary", ...} for each topic. */
#ifndef OHAOSIM_CLI_TOPICS_H
#define OHAOSIM_CLI_TOPICS_H

#include "io/base/json_writer.h"

/* One list of every topic, with those of a kind together. */
void topics_write(struct json *json);

#endif
