/* Forces between two bodies, or between a body and the world. */
#ifndef OHAOSIM_SIM_FORCES_PAIR_H
#define OHAOSIM_SIM_FORCES_PAIR_H

#include "sim/forces/jacobian.h"

/* Each two-body force's own struct begins with this. */
struct pair {
    struct force force;
    uint32_t a, b; /* b is NO_INDEX for the world */
    dvec3 point_a, point_b;
};

/* The keys `a` and `b`, and those with the two points. Both allow two loads on each end. */
extern const struct key_table pair_table, pair_points_table;

/* Whether neither end is disabled or waits. Notes in the output, if there is one, that both are
 * dynamic. */
static inline bool pair_acts(const struct pair *pair, const struct force_view *view,
                             struct force_output *output)
{
    const struct state *state = view->state;
    bool anchored = pair->b == NO_INDEX;
    if (output)
        output->internal =
            !anchored && state_is_free(state, pair->a) && state_is_free(state, pair->b);
    return state->status[pair->a] < STATUS_DISABLED &&
           (anchored || state->status[pair->b] < STATUS_DISABLED);
}

/* The line from a's point to b's. */
struct line_of_action {
    uint32_t body[2];
    dvec3 arm[2];    /* from each centre of mass to its point */
    dvec3 direction; /* zero where the points coincide */
    double length;
    dvec3 velocity; /* of b's point, relative to a's */
};

static inline struct line_of_action pair_line(const struct pair *pair,
                                              const struct force_view *view)
{
    const struct kinematics *bodies = view->bodies;
    struct line_of_action line = {.body = {pair->a, pair->b}};
    dvec3 point[2] = {pair->point_a, pair->point_b}, velocity[2] = {0};
    for (int end = 0; end < 2 && line.body[end] != NO_INDEX; end++) {
        uint32_t body = line.body[end];
        dvec3 local = vec_sub(point[end], view->model->dynamics[body].center);
        line.arm[end] = vec_is_zero(local) ? local : quat_rotate(bodies->orientation[body], local);
        point[end] = bodies->position[body];
        velocity[end] = vec_add(bodies->velocity[body],
                                vec_cross(bodies->angular_velocity[body], line.arm[end]));
    }
    dvec3 apart = vec_add(vec_sub(point[1], point[0]), vec_sub(line.arm[1], line.arm[0]));
    line.length = vec_length(apart);
    line.direction = line.length > 0 ? vec_scale(apart, 1 / line.length) : vec_zero();
    line.velocity = vec_sub(velocity[1], velocity[0]);
    return line;
}

/* Draws the two points together with this tension. */
static inline void line_add_tension(const struct line_of_action *line, double tension,
                                    bool conservative, struct force_output *output)
{
    dvec3 force = vec_scale(line->direction, tension);
    for (int end = 0; end < 2 && line->body[end] != NO_INDEX; end++) {
        output_add(output, (struct load){force, vec_cross(line->arm[end], force), line->body[end],
                                         conservative});
        force = vec_negate(force);
    }
}

/* The derivatives of a pull whose tension changes at these rates with the line's length, and with
 * the speed at which it lengthens. */
void line_differentiate(const struct line_of_action *line, double tension, double by_length,
                        double by_speed, struct jacobian *jacobian);

/* The distance between the two points at tick 0. */
double pair_start_length(const struct pair *pair, const struct model *model);

#endif
