/* Static equilibrium. An island at rest needs no solve while its stored constraint forces still
 * balance its loads. That is checked to rounding in each half of each tick, so it is no
 * approximation: any change of load goes to the solver, and whatever can roll or topple does. */
#include <assert.h>

#include "sim/solver/direct.h"

static bool may_rest(const struct solver_island *island)
{
    return !island->whole_kick && !island_is_driven(island) && !island->has_drives;
}

struct precision {
    double tolerance;
    double impulse;  /* N s: the rounding of the island's load, which one body may bear */
    double rounding; /* m/s: that impulse over the lightest mass */
};

static double rounding_speed(struct precision precision, double mass)
{
    return scalar_min(precision.impulse / mass, precision.tolerance);
}

static struct precision precision_of(const struct solver_island *island)
{
    double kick = 0, impulse = 0, lightest = INFINITY;
    EACH_BODY(body, island) {
        double speed = body_speed(body->dynamics, body->kick);
        kick = scalar_max(kick, speed);
        impulse += body_solver_mass(body->dynamics) * speed;
        lightest = scalar_min(lightest, body_solver_mass(body->dynamics));
    }
    struct precision precision = {island->model->settings.solver.tolerance * kick,
                                  rest_rounding * impulse};
    precision.rounding = rounding_speed(precision, lightest);
    return precision;
}

/* Adds the manifold's forces to `sum`. Returns whether they obey Signorini's and Coulomb's laws,
 * with no gap wrong by more than `slack`. */
static bool sum_manifold(const struct contact *contact, const struct contact_manifold *manifold,
                         double slack, struct body_support *sum)
{
    double load = manifolds_normal_force(manifold, 1), rounding = 256 * DBL_EPSILON * load;
    bool admissible =
        vec_length(manifold->rolling) <= contact->rolling_friction * (load + rounding);
    sum->friction.angular = vec_add(sum->friction.angular, manifold->rolling);
    for (const struct contact_point *point = manifold->points;
         point < manifold->points + manifold->count; point++) {
        double gap = point->gap - contact->overlap_gap;
        admissible &= gap >= -slack &&
                      (point->normal_force == 0 || (gap <= slack && !point->sliding)) &&
                      vec_length(point->friction) <=
                          contact->static_friction * point->normal_force + rounding;
        sum->normal = spatial_add_scaled(
            sum->normal,
            (struct spatial){manifold->normal, vec_cross(point->arm, manifold->normal)},
            point->normal_force);
        sum->friction = spatial_add_scaled(
            sum->friction,
            (struct spatial){point->friction, vec_cross(point->arm, point->friction)}, 1);
    }
    return admissible;
}

static bool sum_contact(const struct solver_island *island, const struct contact *contact,
                        double slack, struct body_support *sum)
{
    const struct contact_manifold *manifolds = island_manifolds(island, contact);
    bool admissible = contact->travel <= CONTACT_SLOP * contact->size;
    *sum = (struct body_support){0};
    for (int i = 0; i < contact->manifold_count; i++)
        admissible &= sum_manifold(contact, &manifolds[i], slack, sum);
    return admissible;
}

static bool sum_joint(struct island_joint *joint, double slack, struct body_support *sum)
{
    const struct joint_rows *rows = &island_joint_view(joint)->rows;
    bool admissible = true;
    *sum = (struct body_support){0};
    for (int i = 0; i < rows->count; i++) {
        const struct joint_row *row = &rows->rows[i];
        double force = joint->cache->forces[i];
        double room = row->error * joint->view.joint->size / joint_row_scale(&joint->view, i);
        admissible &= row->role != ROW_LIMIT || force == 0 || (force > 0 && room <= slack);
        sum->joints =
            spatial_add_scaled(sum->joints, (struct spatial){row->linear, row->turn}, force);
    }
    return admissible;
}

static struct spatial about_second_centre(struct spatial force, dvec3 apart)
{
    return (struct spatial){force.linear, vec_add(force.angular, vec_cross(apart, force.linear))};
}

/* Adds a constraint's forces to its bodies' supports. False if one is an anchor that moves. */
static bool add_support(const struct solver_island *island, const uint32_t node[2],
                        struct body_support sum, struct body_support *supports)
{
    for (int side = 0; side < 2; side++) {
        if (island_is_anchor(island, node[side])) {
            if (!spatial_is_zero(island_velocity(island, node[side])))
                return false;
            continue;
        }
        if (side) {
            dvec3 apart = island_apart(island, node);
            sum = (struct body_support){about_second_centre(sum.normal, apart),
                                        about_second_centre(sum.friction, apart),
                                        about_second_centre(sum.joints, apart)};
        }
        double seconds = side ? -island->h / 2 : island->h / 2;
        struct body_support *support = &supports[node[side]];
        support->normal = spatial_add_scaled(support->normal, sum.normal, seconds);
        support->friction = spatial_add_scaled(support->friction, sum.friction, seconds);
        support->joints = spatial_add_scaled(support->joints, sum.joints, seconds);
    }
    return true;
}

/* By body, as impulses over half the step. */
static bool sum_supports(const struct solver_island *island, double tolerance,
                         struct body_support *supports)
{
    struct body_support sum;
    for (uint32_t node = 0; node < island->body_count; node++)
        supports[node] = (struct body_support){0};
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        if (edge->contact->live &&
            !(sum_contact(island, edge->contact, tolerance * island->h, &sum) &&
              add_support(island, edge->node, sum, supports)))
            return false;
    ARRAY_EACH(struct island_joint, joint, island->joints)
        if (!sum_joint(joint, tolerance * island->h, &sum) ||
            !add_support(island, joint->node, sum, supports))
            return false;
    return true;
}

static struct spatial total_of(const struct body_support *support)
{
    return spatial_add_scaled(spatial_add_scaled(support->normal, support->friction, 1),
                              support->joints, 1);
}

static bool is_balanced(const struct island_body *body, const struct body_support *support,
                        struct precision precision)
{
    struct spatial change = body_response(body->dynamics, body->orientation, total_of(support));
    return body_speed(body->dynamics, spatial_add_scaled(change, body->velocity, 1)) <=
           2 * rounding_speed(precision, body_solver_mass(body->dynamics));
}

/* Forces that hold a body still do no work. */
static void apply_support(struct solver_island *island, struct island_body *body,
                          const struct body_support *support, enum kick_order order)
{
    struct spatial change = spatial_scale(body->velocity, -1);
    island_add_velocity(island, body, change, order);
    if (body->dynamics->added)
        island_book_fluid(island, body, change, (struct spatial){0});
    for (int part = 0; part < 2; part++) {
        struct spatial impulse = part ? support->friction : support->normal;
        account_add(part ? &island->delta.friction : &island->delta.contact, body->position,
                    impulse.linear, body->dynamics->rotates ? impulse.angular : vec_zero());
    }
    island_book_locks(island, body, total_of(support), change.angular);
}

static void book_joint(const struct solver_island *island, struct island_joint *joint)
{
    struct body_support sum;
    sum_joint(joint, 0, &sum);
    struct spatial impulse = spatial_scale(sum.joints, island->h / 2);
    struct joint_ledger *booked = &joint->result.booked;
    dvec3 moment = vec_sub(impulse.angular, vec_cross(joint->view.pose.arm[0], impulse.linear));
    booked->impulse =
        spatial_add_scaled(booked->impulse, (struct spatial){impulse.linear, moment}, 1);
    for (int side = 0; side < 2; side++) {
        const struct island_body *body = &island->bodies.items[joint->node[side]];
        if (side)
            impulse =
                spatial_scale(about_second_centre(impulse, island_apart(island, joint->node)), -1);
        if (!island_is_anchor(island, joint->node[side]))
            account_add(&booked->account, body->position, impulse.linear,
                        body->dynamics->rotates ? impulse.angular : vec_zero());
    }
}

bool equilibrium_hold(struct solver_island *island, struct direct_workspace *workspace,
                      enum kick_order order)
{
    EACH_BODY(body, island)
        if (!spatial_is_zero(body->base))
            return false;
    struct precision precision = precision_of(island);
    if (!may_rest(island) ||
        !ARRAY_RESIZE(&island->arena, workspace->supports, island->body_count) ||
        !sum_supports(island, precision.tolerance, workspace->supports.items))
        return false;
    const struct body_support *supports = workspace->supports.items;
    for (uint32_t node = 0; node < island->body_count; node++)
        if (!is_balanced(&island->bodies.items[node], &supports[node], precision))
            return false;

    for (uint32_t node = 0; node < island->body_count; node++)
        apply_support(island, &island->bodies.items[node], &supports[node], order);
    ARRAY_EACH(struct island_joint, joint, island->joints)
        book_joint(island, joint);
    for (size_t i = 0; island->model->watches_contacts && i < island->contacts.count; i++) {
        struct contact *contact = island->contacts.items[i].contact;
        struct body_support sum;
        sum_contact(island, contact, 0, &sum);
        if (contact->live)
            contact->impulse = vec_add_scaled(
                contact->impulse, vec_add(sum.normal.linear, sum.friction.linear), island->h / 2);
    }
    return true;
}

static double max_speed_of(const struct system *system)
{
    double speed = 0;
    ARRAY_EACH(const struct solver_body, body, system->bodies)
        speed = scalar_max(speed, body_speed(body->dynamics, solver_body_velocity(body)));
    return speed;
}

bool equilibrium_is_near(const struct solver_island *island)
{
    return may_rest(island) && max_speed_of(&island->system) <=
                                   10 * precision_of(island).tolerance * island->body_count;
}

/* Solving to rounding removes the motion that the tolerance left, and keeps any that is real. */
bool equilibrium_is_reached(struct solver_island *island)
{
    struct system *system = &island->system;
    struct precision precision = precision_of(island);
    if (!equilibrium_is_near(island))
        return false;
    ARRAY_EACH(struct constraint_block, block, system->blocks)
        block->sliding_coefficient =
            block->coefficient; /* a slip this slow does not end static friction */
    if (!system_solve(system, precision.rounding / 4096))
        system_solve(system, precision.tolerance);
    system_apply_impulses(system);
    ARRAY_EACH(const struct solver_body, body, system->bodies)
        if (!(body_speed(body->dynamics, solver_body_velocity(body)) <=
              rounding_speed(precision, body_solver_mass(body->dynamics))))
            return false;
    return true;
}

void equilibrium_enter(struct solver_island *island)
{
    assert(may_rest(island));
    struct system *system = &island->system;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            struct constraint_row *row = &system->rows.items[i];
            for (int side = 0; side < 2; side++) {
                if (block->node[side] == NO_INDEX)
                    continue;
                const struct island_body *body = &island->bodies.items[block->node[side]];
                row->free_rate -=
                    spatial_dot((struct spatial){row->linear, row->turn[side]}, body->base) *
                    body->dynamics->time_scale * (side ? -1 : 1);
            }
        }
    }
    system_solve(system, precision_of(island).rounding / 4096);
    system_store_forces(system, island->h / 2);
    EACH_BODY(body, island)
        body->velocity = (struct spatial){0};
}
