/* A world's findings and readings as JSON: what --json prints, and what a result file keeps. */
#ifndef OHAOSIM_IO_REPORT_REPORT_H
#define OHAOSIM_IO_REPORT_REPORT_H

#include "io/base/json_writer.h"
#include "sim/world/world.h"

/* One item of the list under "findings". */
void report_finding(struct json *json, const struct model *model, enum finding_code code,
                    enum severity severity, const struct finding *finding);
/* The members of an expectation that the scene gave. */
void report_wanted(struct json *json, const struct expectation *expectation);

void report_findings(struct json *json, const char *key, const struct world *world);
void report_expectations(struct json *json, const char *key, const struct world *world);
void report_metrics(struct json *json, const char *key, const struct world *world);
/* One item of the list under "ledger". */
void report_account(struct json *json, const char *source, const struct account *account);
void report_energy(struct json *json, const char *key, const struct totals *totals);
/* Nothing, unless the run had a contact or a joint to solve. */
void report_solver(struct json *json, const char *key, const struct world *world);

/* The members from "findings" to "ledger", of a run that has ended. */
void report_outcome(struct json *json, const struct world *world);

/* Of the springs that have torn. */
struct tear_totals {
    size_t count;
    double energy;     /* J */
    double first_time; /* s, if there is any */
};

void tear_totals_add(struct tear_totals *totals, double time, double energy);
void report_tears(struct json *json, const char *key, const struct tear_totals *totals);

#endif
