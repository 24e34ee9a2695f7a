#include "sim/forces/registry.h"
#include "sim/dynamics/drift.h"
#include "sim/dynamics/kinematic.h"
#include "sim/dynamics/kick.h"

/* Game engines scale the kicked velocity by 1 - c h. So besides the momentum that a body has,
 * damping takes its share of what the other loads are about to give. */
static void damp_the_kick(struct world *world, double h)
{
    struct force_output *damping = &world->loading.outputs[ENTRY_DAMPING];
    for (struct load *load = damping->loads; load < damping->loads + damping->count; load++) {
        const struct body *body = model_body(world->model, load->body);
        struct screw *net = &world->loading.net[load->body];
        double own_h = h * body->time_scale;
        dvec3 force = vec_scale(vec_sub(load->force, net->linear), body->linear_damping * own_h);
        dvec3 torque =
            vec_scale(vec_sub(load->torque, net->angular), body->angular_damping * own_h);
        load->force = vec_add(load->force, force);
        load->torque = vec_add(load->torque, torque);
        *net = (struct screw){vec_add(net->linear, force), vec_add(net->angular, torque)};
    }
}

static void advance(struct world *world, struct interval tick)
{
    driven_aim(world, tick);
    damp_the_kick(world, tick.length);
    kick_begin(world);
    kick_apply(world, tick.length);
    kick_cap_speeds(world, WITH_KICK);
    constraints_open(world, true);
    kick_book(world, tick.length);
    drift_bodies(world, &world->state.bodies, tick);
    loading_evaluate(&world->loading, &world->state.bodies, tick.end);
}

static bool is_stable(double stiffness, double damping)
{
    return stiffness + 2 * damping < 4;
}

static double energy_error(double step, double run)
{
    (void)run;
    return step;
}

const struct integrator symplectic_euler_integrator = {
    .summary = "A whole kick, then a drift, as in most game engines.",
    .order = 1,
    .takes_constraints = true,
    .advance = advance,
    .is_stable = is_stable,
    .energy_error = energy_error,
};
