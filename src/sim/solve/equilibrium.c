/* An island that is at rest needs no solving while its contacts' last forces still balance its
 * loads. That is checked in each half of each step, to rounding, so nothing is assumed: the least
 * change of load goes to the solver, and what is free to roll or to topple does. */
#include "sim/solve/exact.h"

/* What the contacts give one body. */
struct support {
    struct screw push, friction;
};

/* For each body, between two attempts to bring an island to rest. */
enum { TICKS_BETWEEN_ATTEMPTS = 4 };

static bool may_rest(const struct world *world, const struct island *island)
{
    return island->joints.count == 0 && !island->driven && !world->constraints.whole_kick;
}

/* The speed below which rounding hides what the forces do. A light body may bear all the others. */
static double rounding_of(const struct world *world, const struct island *island, double *tolerance)
{
    double kick = 0, mass = 0, lightest = INFINITY;
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        uint32_t body = island_body(world, island, i);
        const struct dynamics *dynamics = &world->model->dynamics[body];
        kick = scalar_max(kick, body_speed(dynamics, world->kick[body]));
        mass += dynamics->mass;
        lightest = scalar_min(lightest, dynamics->mass);
    }
    *tolerance = world->model->settings.solver.tolerance * kick;
    return scalar_min(256 * DBL_EPSILON * kick * mass / lightest, 1e-3 * *tolerance);
}

/* Whether its forces obey their laws, with no gap wrong by more than `slack`. Adds them up. */
static bool sum_patch(const struct contact *contact, const struct patch *patch, double slack,
                      struct support *sum)
{
    double load = patches_load(patch, 1), rounding = 256 * DBL_EPSILON * load;
    bool lawful = vec_length(patch->rolling) <= contact->rolling_friction * (load + rounding);
    sum->friction.angular = vec_add(sum->friction.angular, patch->rolling);
    for (const struct contact_point *point = patch->points; point < patch->points + patch->count;
         point++) {
        double gap = point->gap - contact->sunk;
        lawful &= gap >= -slack && (point->push == 0 || (gap <= slack && !point->sliding)) &&
                  vec_length(point->friction) <= contact->static_friction * point->push + rounding;
        sum->push = screw_add_scaled(
            sum->push, (struct screw){patch->normal, vec_cross(point->arm, patch->normal)},
            point->push);
        sum->friction = screw_add_scaled(
            sum->friction, (struct screw){point->friction, vec_cross(point->arm, point->friction)},
            1);
    }
    return lawful;
}

static bool sum_contact(const struct world *world, const struct contact *contact, double slack,
                        struct support *sum)
{
    const struct patch *patches = contact_patches(&world->contacts, contact);
    bool lawful = !contact->struck && contact->travel <= UNMOVED * contact->size;
    *sum = (struct support){0};
    for (int i = 0; i < contact->patch_count; i++)
        lawful &= sum_patch(contact, &patches[i], slack, sum);
    return lawful;
}

static struct screw about_the_second(struct screw force, dvec3 apart)
{
    return (struct screw){force.linear, vec_add(force.angular, vec_cross(apart, force.linear))};
}

/* By member, as impulses over half the step. */
static bool sum_supports(const struct world *world, const struct island *island, double tolerance,
                         struct support *supports)
{
    double h = world->constraints.h;
    for (uint32_t node = 0; node < island->bodies.count; node++)
        supports[node] = (struct support){0};
    for (uint32_t i = 0; i < island->contacts.count; i++) {
        const struct contact *contact = island_contact(world, island, i);
        struct support sum;
        if (!sum_contact(world, contact, tolerance * h, &sum))
            return false;
        for (int side = 0; side < 2; side++) {
            uint32_t node = world_node(world, contact->body[side]);
            if (node == NO_INDEX) {
                if (!screw_is_zero(world_velocity(world, contact->body[side])))
                    return false;
                continue;
            }
            if (side) {
                dvec3 apart = world_apart(world, contact->body[0], contact->body[1]);
                sum = (struct support){about_the_second(sum.push, apart),
                                       about_the_second(sum.friction, apart)};
            }
            double seconds = side ? -h / 2 : h / 2;
            struct support *support = &supports[node];
            support->push = screw_add_scaled(support->push, sum.push, seconds);
            support->friction = screw_add_scaled(support->friction, sum.friction, seconds);
        }
    }
    return true;
}

static bool stops(const struct world *world, uint32_t body, const struct support *support,
                  double rounding)
{
    const struct kinematics *bodies = &world->state.bodies;
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct screw change = body_response(dynamics, bodies->orientation[body],
                                        screw_add_scaled(support->push, support->friction, 1));
    return body_speed(dynamics, screw_add_scaled(change, kinematics_velocity(bodies, body), 1)) <=
           rounding;
}

static void deliver(struct world *world, uint32_t body, const struct support *support,
                    enum kick_order order, struct takings *takings)
{
    const struct kinematics *bodies = &world->state.bodies;
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct screw change = screw_scale(kinematics_velocity(bodies, body), -1);
    struct screw pace = kick_amend(world, body, change, order);
    for (int part = 0; part < 2; part++) {
        struct screw impulse = part ? support->friction : support->push;
        struct account *account = part ? &takings->friction : &takings->contact;
        double work = screw_dot(impulse, pace);
        account_add(account, bodies->position[body], impulse.linear,
                    dynamics->rotates ? impulse.angular : vec_zero());
        account->work += work;
        takings->passive_work += work * dynamics->time_scale;
        takings->driven_work += work * (1 - dynamics->time_scale);
    }
    if (dynamics->locks)
        kick_add_reaction(world, body, screw_add_scaled(support->push, support->friction, 1),
                          change.angular, &takings->locks);
}

bool equilibrium_hold(struct world *world, struct bench *bench, const struct island *island,
                      enum kick_order order, struct takings *takings)
{
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (!screw_is_zero(world->base[island_body(world, island, i)]))
            return false;
    double tolerance = 0, rounding = rounding_of(world, island, &tolerance);
    if (!may_rest(world, island) ||
        !ARRAY_RESIZE(&bench->arena, bench->supports, island->bodies.count) ||
        !sum_supports(world, island, tolerance, bench->supports.items))
        return false;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (!stops(world, island_body(world, island, i), &bench->supports.items[i], rounding))
            return false;

    for (uint32_t i = 0; i < island->bodies.count; i++)
        deliver(world, island_body(world, island, i), &bench->supports.items[i], order, takings);
    for (uint32_t i = 0; world->model->watches_contacts && i < island->contacts.count; i++) {
        struct contact *contact = island_contact(world, island, i);
        struct support sum;
        sum_contact(world, contact, 0, &sum);
        contact->impulse =
            vec_add_scaled(contact->impulse, vec_add(sum.push.linear, sum.friction.linear),
                           world->constraints.h / 2);
    }
    return true;
}

static double fastest_member(const struct system *system)
{
    double fastest = 0;
    ARRAY_EACH(const struct member, member, system->members)
        fastest = scalar_max(fastest, body_speed(member->dynamics, member_velocity(member)));
    return fastest;
}

/* Solving to rounding takes away what the tolerance left, and leaves any motion that is real. */
bool equilibrium_approach(const struct world *world, struct system *system,
                          const struct island *island)
{
    if (!may_rest(world, island) ||
        world->state.tick % ((int64_t)TICKS_BETWEEN_ATTEMPTS * island->bodies.count) != 0)
        return false;
    double tolerance = 0, rounding = rounding_of(world, island, &tolerance);
    if (!(fastest_member(system) <= 10 * tolerance * island->bodies.count))
        return false;
    ARRAY_EACH(struct block, block, system->blocks)
        block->sliding_coefficient = block->coefficient; /* so slow a slip breaks no grip */
    if (!system_solve(system, rounding / 16))
        system_solve(system, tolerance);
    system_respond(system);
    return fastest_member(system) <= rounding;
}

void equilibrium_enter(struct world *world, struct system *system, const struct island *island)
{
    ARRAY_EACH(const struct block, block, system->blocks) {
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            struct row *row = &system->rows.items[i];
            for (int side = 0; side < 2; side++) {
                if (block->node[side] == NO_INDEX)
                    continue;
                const struct member *member = &system->members.items[block->node[side]];
                row->free -= screw_dot((struct screw){row->linear, row->turn[side]},
                                       world->base[member->body]) *
                             member->dynamics->time_scale * (side ? -1 : 1);
            }
        }
    }
    double tolerance = 0;
    system_solve(system, rounding_of(world, island, &tolerance) / 16);
    system_keep_forces(system, world->constraints.h / 2);
    ARRAY_EACH(const struct member, member, system->members)
        kinematics_set_velocity(&world->state.bodies, member->body, (struct screw){0});
}
