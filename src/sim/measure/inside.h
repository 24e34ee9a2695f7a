/* What `over: min`, `over: max` and `when` see inside a step of `adaptive`. */
#ifndef OHAOSIM_SIM_MEASURE_INSIDE_H
#define OHAOSIM_SIM_MEASURE_INSIDE_H

struct revisit;
struct world;

/* After each step that is kept. It changes nothing but the readings. */
void readings_take_inside(struct world *world, struct revisit *revisit);

#endif
