/* Sensors and rays, as the tick sees them. In a scene with none, these do nothing. Each leaves a
 * failure set in the world's arena. */
#ifndef OHAOSIM_SIM_SENSING_SENSE_H
#define OHAOSIM_SIM_SENSING_SENSE_H

struct impact_record;
struct world;

/* After loading_create. */
void sensing_create(struct world *world);
/* A step begins at this fraction of the tick. */
void sensing_begin_step(struct world *world, double start);
void sensing_note_impact(struct world *world, const struct impact_record *record);
/* At tick 0 and after each tick: notes who has entered and left since `before`, and casts rays. */
void sensing_measure(struct world *world);

#endif
