/* The stages of the audit of forces, in their order. */
#ifndef OHAOSIM_SIM_AUDIT_FORCES_STAGES_H
#define OHAOSIM_SIM_AUDIT_FORCES_STAGES_H

#include "sim/audit/base/context.h"

/* screen.c fills `obstacles`, with the help of proximity.c. */
bool screen_intervals(struct audit_context *context);
void screen_mark(struct audit_context *context, size_t interval, uint32_t body,
                 enum obstacle obstacle);

/* gather.c fills each body's regressions and anomalies. */
bool equations_gather(struct audit_context *context);

/* anomalies.c: faults that single frames show. */
void anomaly_note(struct anomaly *anomaly, size_t frame, double found, double wanted);
void anomalies_check_impulse(struct audit_context *context, size_t interval,
                             const struct event *event);
/* Both at the present frame. `slack` (m/s^2) bounds the declared acceleration and its error. */
void anomalies_check_velocity(struct audit_context *context, uint32_t body, double slack);
/* `slack` is in rad/s^2. A body that `is_held` may be turned by its engine's corrections too. */
void anomalies_check_spin(struct audit_context *context, uint32_t body, double slack, bool is_held);
void anomalies_check_lift(struct audit_context *context, uint32_t body, dvec3 acceleration,
                          double slack);
void anomalies_report(struct audit_context *context, uint32_t body);

/* gains.c fills the audit's gains; classify.c names what is wrong with them. */
bool gains_estimate(struct audit_context *context);
bool gains_classify(struct audit_context *context);

#endif
