/* The scene's `output` block: which frames and bodies a result holds, and how. */
#ifndef OHAOSIM_IO_SCENE_OUTPUT_H
#define OHAOSIM_IO_SCENE_OUTPUT_H

#include "sim/model/model.h"

enum precision { PRECISION_DOUBLE, PRECISION_SINGLE };
enum record { RECORD_CONTACTS, RECORD_CONTACT_FORCE, RECORD_JOINT_FORCE };

struct output_settings {
    int64_t every; /* ticks */
    double from;   /* s */
    const struct body_set *bodies;
    int precision;
    bool compress;
    uint64_t record; /* a bit for each enum record */

    int64_t first_tick; /* that is not before `from` */
};

extern const struct key_table output_table;

static inline bool output_records(const struct output_settings *output, enum record what)
{
    return output->record >> what & 1;
}

/* Whether the tick has a frame, even if the run goes on after it. */
bool output_records_tick(const struct output_settings *output, int64_t tick);
/* Of a run that goes to its end. */
int64_t output_frame_count(const struct output_settings *output, const struct settings *settings);

/* The rigid ones that are recorded. */
uint32_t output_body_count(const struct output_settings *output, const struct model *model);
/* The model's index of a body, from its place among the recorded ones. */
uint32_t output_body(const struct output_settings *output, uint32_t place);

/* The other way; not below output_body_count for a particle, or a body that is not recorded. */
uint32_t output_place(const struct output_settings *output, uint32_t body);

/* A soft body is recorded whole if any of its particles is asked for. */
bool output_holds_soft(const struct output_settings *output, const struct soft_body *soft);

#endif
