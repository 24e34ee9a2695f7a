/* Showing a command's outcome. The text for people is made from the JSON, so the two agree. */
#ifndef OHAOSIM_CLI_BASE_SUMMARY_H
#define OHAOSIM_CLI_BASE_SUMMARY_H

#include <cjson/cJSON.h>

#include "cli/base/command.h"

/* Prints the JSON if the arguments ask for it. Otherwise it calls `heading`, unless they ask for
 * quiet, and prints the ledger, findings, metrics and expectations that the JSON has. Frees it. */
void summary_show(struct json *json, const struct arguments *arguments,
                  void (*heading)(const cJSON *summary), struct problems *problems);
/* "1200 ticks to t = 5 s, ..." */
void summary_print_extent(const cJSON *summary);

/* The object may be NULL. A missing member gives NULL, "" or NaN. */
const cJSON *json_member(const cJSON *object, const char *key);
const char *json_member_text(const cJSON *object, const char *key);
double json_member_number(const cJSON *object, const char *key);

#endif
