/* Links: the inextensible springs that are in no chain.
 *
 * A link is a penalty spring, as stiff as the links' own rate of sub-steps allows, and control.c
 * raises that rate until no strain exceeds the accuracy. A penalty force has a potential, which
 * Gauss-Seidel passes over a redundant net have not: those feed it energy.
 *
 * A gap that the scene or an event has opened is added to the rest length, and then decays. */
#include "sim/dynamics/soft/substep.h"

/* A link's damping, as a fraction of its stiffness times its sub-step. It stills the vibrations
 * that a rigid link would not have. */
static const double damping_fraction = 0.1;
/* The fraction of its first size at which a gap counts as closed. */
static const double closed_gap = 1e-9;

static double stretch_of(const struct soft_solver *solver, uint32_t lane)
{
    const struct batch_layout *layout = &solver->layout;
    return vec_length(vec_sub(particle_position(solver, spring_lane_end(layout, lane, 1)),
                              particle_position(solver, spring_lane_end(layout, lane, 0)))) -
           layout->springs.items[lane / WIDTH].rest[lane % WIDTH];
}

static void set_rest(const struct soft_solver *solver, uint32_t lane, double gap_scale)
{
    solver->layout.springs.items[lane / WIDTH].rest[lane % WIDTH] =
        solver->layout.spring_sources.items[lane]->rest + solver->link_gaps[lane] * gap_scale;
}

/* A strain that no step would have left must be an event's doing. */
void links_open_gaps(struct soft_solver *solver, const struct soft_instance *instance)
{
    struct index_range lanes = instance->layout->link_lanes;
    double *scale = &solver->memories[instance->soft->index].gap_scale;
    double allowed = 2 * soft_allowed_error(solver);
    bool any = false;
    for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
        set_rest(solver, lane, *scale);
        double stretch = stretch_of(solver, lane), *gap = &solver->link_gaps[lane];
        *gap *= *scale;
        if (fabs(stretch) > allowed * solver->layout.spring_sources.items[lane]->rest)
            *gap += stretch;
        any |= *gap != 0;
    }
    *scale = any;
}

/* The links take what the body's other elements leave of the stability limit. */
void links_begin_step(const struct soft_solver *solver, struct soft_instance *instance)
{
    const struct body_layout *body = instance->layout;
    double h = solver->link_h, time_scale = instance->soft->body.time_scale;
    double number = STABILITY_LIMIT - instance->softening * stability_number(body->bound, h);
    instance->link_stiffness =
        time_scale > 0 ? number / ((1 + 2 * damping_fraction) * scalar_square(h * time_scale)) : 0;
    instance->link_damping = damping_fraction * h;
    for (uint32_t lane = body->link_lanes.first; lane < body->link_lanes.end; lane++)
        set_rest(solver, lane, instance->memory.gap_scale);
}

void links_close_gaps(const struct soft_solver *solver, struct soft_instance *instance)
{
    struct index_range lanes = instance->layout->link_lanes;
    double was = instance->memory.gap_scale, scale = was / (1 + solver->timing.h / GAP_SECONDS);
    instance->memory.gap_scale = scale = scale > closed_gap ? scale : 0;
    for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
        if (solver->link_gaps[lane] == 0)
            continue;
        double closed = solver->link_gaps[lane] * (was - scale);
        instance->driven_work +=
            solver->layout.springs.items[lane / WIDTH].stiffness[lane % WIDTH] *
            instance->link_stiffness * closed * (stretch_of(solver, lane) + closed / 2);
        set_rest(solver, lane, scale);
    }
}

void links_measure(struct soft_solver *solver, const struct soft_instance *instance)
{
    struct index_range lanes = instance->layout->link_lanes;
    for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
        uint32_t a = spring_lane_end(&solver->layout, lane, 0),
                 b = spring_lane_end(&solver->layout, lane, 1);
        double strain = stretch_of(solver, lane) / solver->layout.spring_sources.items[lane]->rest;
        if (solver->particles.mobility[a] + solver->particles.mobility[b] > 0)
            soft_error_raise(&solver->errors.links, fabs(strain), particle_body(solver, a),
                             particle_body(solver, b));
    }
}
