/* A crowd's bodies: into the slots, and out of them into the state and the ledger.
 *
 * Within an island the impulses cancel only to a float's rounding, and their moments only as far as
 * the arms stay put in a step. An island that touches no anchor has that remainder taken off as one
 * rigid motion, which disturbs no constraint, so it keeps both momenta. In any other, the remainder
 * is the anchors' to give, and is booked with what they gave. */
#include "sim/integrate/kick.h"
#include "sim/solve/crowd/stages.h"

/* A thread is worth its waiting only with a few batches of each colour to itself. */
enum { USUAL_SUBSTEPS = 6, BATCHES_FOR_A_THREAD = 64 };

/* By how many times a closing impulse may cost more energy than its sub-steps reckoned. */
static const double most_excess = 2;

static inline void fill_slot(struct crowd *crowd, uint32_t slot, const struct mobility *mobility,
                             struct screw velocity, struct screw kick)
{
    const dvec3 *rows = mobility->angular.row;
    slot_set(&crowd->roots.items[slot].parts[0], mobility->linear, rows[0]);
    slot_set(&crowd->roots.items[slot].parts[1], rows[1], rows[2]);
    slot_set(&crowd->motions.items[slot].velocity, velocity.linear, velocity.angular);
    slot_set(&crowd->motions.items[slot].shift, vec_zero(), vec_zero());
    slot_set(&crowd->gains.items[slot].gain, kick.linear, kick.angular);
}

/* One that moves is a body so heavy that no impulse shows in its float. */
void crowd_fill_anchor(struct crowd *crowd, uint32_t slot, struct screw velocity, double mass,
                       double distance)
{
    struct mobility mobility = {0};
    if (!vec_is_zero(velocity.linear) || !vec_is_zero(velocity.angular)) {
        double root = 0x1p-20 / sqrt(mass);
        mobility = (struct mobility){vec_all(root), mat_scalar(root / distance)};
        velocity = (struct screw){vec_scale(velocity.linear, 1 / root),
                                  vec_scale(velocity.angular, distance / root)};
    }
    fill_slot(crowd, slot, &mobility, velocity, (struct screw){0});
}

double crowd_book_anchor(const struct world *world, const uint32_t body[2], int anchor,
                         struct screw impulse, struct account *account)
{
    impulse = screw_scale(impulse, anchor ? 1 : -1);
    account_add(account, world->state.bodies.position[body[0]], impulse.linear, impulse.angular);
    if (anchor)
        impulse.angular = vec_add(impulse.angular,
                                  vec_cross(world_apart(world, body[0], body[1]), impulse.linear));
    return screw_dot(impulse, world_pace(world, body[anchor]));
}

/* The share of a step's loads that the opening kick has given. */
static double kicked_share(const struct world *world)
{
    return world->constraints.whole_kick ? 1 : 0.5;
}

static struct screw unkicked_velocity(const struct world *world, uint32_t body)
{
    return screw_add_scaled(kinematics_velocity(&world->state.bodies, body), world->kick[body], -1);
}

__attribute__((flatten)) static void load_members(void *context, struct span_of_work span)
{
    struct world *world = context;
    struct crowd *crowd = &world->constraints.crowd;
    double share = 1 / (kicked_share(world) * crowd->substeps);
    for (size_t slot = span.first; slot < span.end; slot++) {
        struct crowd_member *member = &crowd->members.items[slot];
        const struct dynamics *dynamics = &world->model->dynamics[member->body];
        dquat orientation = world->state.bodies.orientation[member->body];
        member->mobility = inertia_mobility(dynamics, orientation);
        struct screw momentum =
            body_momentum(dynamics, orientation, unkicked_velocity(world, member->body));
        struct screw kick =
            body_momentum(dynamics, orientation, screw_scale(world->kick[member->body], share));
        fill_slot(crowd, (uint32_t)slot, &member->mobility,
                  mobility_weigh(&member->mobility, momentum),
                  mobility_weigh(&member->mobility, kick));
        member->velocity = crowd->motions.items[slot].velocity;
        member->kick = crowd->gains.items[slot].gain;
    }
}

static bool list_members(struct world *world)
{
    struct crowd *crowd = &world->constraints.crowd;
    const struct islands *islands = &world->constraints.islands;
    crowd->members.count = 0;
    ARRAY_EACH(const uint32_t, index, islands->crowds) {
        const struct island *island = &islands->list.items[*index];
        size_t first = crowd->members.count;
        if (!ARRAY_RESIZE(&world->arena, crowd->members, first + island->bodies.count))
            return false;
        for (uint32_t i = 0; i < island->bodies.count; i++)
            crowd->members.items[first + i].body = island_body(world, island, i);
    }
    return ARRAY_RESIZE(&world->arena, crowd->gained, crowd->members.count);
}

/* Gives each member the mean velocity of its sub-steps, and keeps the rest of its gain for later.
 */
__attribute__((flatten)) static void open_members(void *context, struct span_of_work span)
{
    struct world *world = context;
    struct crowd *crowd = &world->constraints.crowd;
    double h = (double)crowd->h * crowd->substeps;
    for (size_t slot = span.first; slot < span.end; slot++) {
        struct crowd_member *member = &crowd->members.items[slot];
        const struct slot_motion *motion = &crowd->motions.items[slot];
        const struct dynamics *dynamics = &world->model->dynamics[member->body];
        struct screw start = screw_of_slot(&member->velocity);
        struct screw loads = screw_scale(screw_of_slot(&member->kick), crowd->substeps);
        struct screw early =
            screw_add_scaled(screw_scale(screw_of_slot(&motion->shift), 1 / h), start, -1);
        struct screw whole = screw_add_scaled(screw_of_slot(&motion->velocity), start, -1);
        early = screw_add_scaled(early, loads, -kicked_share(world));
        struct screw late = screw_add_scaled(screw_add_scaled(whole, loads, -1), early, -1);
        early = screw_scale(mobility_move(&member->mobility, early), 1 / dynamics->time_scale);
        late = screw_scale(mobility_move(&member->mobility, late), 1 / dynamics->time_scale);
        member->rest = body_momentum(dynamics, world->state.bodies.orientation[member->body], late);

        struct account *gained = &crowd->gained.items[slot];
        *gained = (struct account){0};
        kick_deliver(world, member->body, early, BEFORE_KICK, gained);
        /* An Euler kick is booked halfway through itself, but these bodies move as under Verlet's.
         */
        if (world->constraints.whole_kick) {
            struct screw half = screw_scale(world->kick[member->body], 0.5);
            world->shift[member->body] =
                screw_add_scaled(world->shift[member->body], half, h * dynamics->time_scale);
            gained->work -=
                screw_dot(world->loading.net[member->body], half) * h * dynamics->time_scale;
        }
    }
}

static void load_slice(void *context, struct span_of_work slice)
{
    struct world *world = context;
    const struct crowd *crowd = &world->constraints.crowd;
    for (int colour = 0; colour <= COLOURS; colour++) {
        crowd_load_contacts(world, crowd_slice(crowd, &crowd->contacts, colour, slice.block));
        crowd_load_joints(world, crowd_slice(crowd, &crowd->joints, colour, slice.block));
    }
}

static void store_slice(void *context, struct span_of_work slice)
{
    const struct world *world = context;
    const struct crowd *crowd = &world->constraints.crowd;
    struct takings takings = {0};
    for (int colour = 0; colour <= COLOURS; colour++) {
        crowd_store_contacts(world, crowd_slice(crowd, &crowd->contacts, colour, slice.block),
                             &takings);
        crowd_store_joints(world, crowd_slice(crowd, &crowd->joints, colour, slice.block),
                           &takings);
    }
    crowd->takings.items[slice.block] = takings;
}

void crowd_open(struct world *world)
{
    struct crowd *crowd = &world->constraints.crowd;
    const struct solver_settings *solver = &world->model->settings.solver;
    int threads = world->machine.threads;
    if (world->constraints.islands.crowds.count == 0)
        return;
    crowd->substeps = solver->substeps == ABSENT_INTEGER ? USUAL_SUBSTEPS : (int)solver->substeps;
    crowd->iterations = (int)solver->iterations;
    crowd->h = (float)(world->constraints.h / crowd->substeps);
    bool ready = crowd->edition == world->constraints.islands.edition ||
                 (list_members(world) && crowd_colour(world));
    crowd->edition = world->constraints.islands.edition;
    size_t batches = crowd->batches.count + crowd->joint_batches.count;
    crowd->slices =
        (int)(batches < BATCHES_FOR_A_THREAD ? 1 : batches / BATCHES_FOR_A_THREAD / 2 * 2 + 2);
    if (!ready || !ARRAY_RESIZE(&world->arena, crowd->takings, (size_t)crowd->slices)) {
        world->constraints.islands.crowds.count = 0;
        return;
    }
    for (uint32_t slot = crowd->first_idle_slot; slot < crowd->motions.count; slot++)
        crowd_fill_anchor(crowd, slot, (struct screw){0}, 1, 1);
    parallel_parts(threads, crowd->members.count, load_members, world);
    parallel_blocks(threads, (size_t)crowd->slices, 1, load_slice, world);
    int team = (int)scalar_clamp((double)batches / BATCHES_FOR_A_THREAD, 1, threads);
    parallel_team(team, LANES_SELECT(crowd_substeps, world->machine.avx2), crowd);
    parallel_blocks(threads, (size_t)crowd->slices, 1, store_slice, world);
    if (world->model->watches_contacts)
        crowd_total_contacts(world);
    parallel_parts(threads, crowd->members.count, open_members, world);
    world->shifted |= world->constraints.whole_kick;
}

/* A slender body that has turned in the step would take some of a crosswise impulse about its
 * length, which costs far more energy. Then the impulse turns with the body. */
static struct screw closing_change(const struct world *world, const struct crowd_member *member)
{
    const struct dynamics *dynamics = &world->model->dynamics[member->body];
    dquat orientation = world->state.bodies.orientation[member->body];
    struct screw change = body_response(dynamics, orientation, member->rest);
    if (dynamics->isotropic)
        return change;
    struct screw meant = mobility_weigh(&member->mobility, member->rest);
    if (dynamics->time_scale * screw_dot(change, member->rest) <=
        most_excess * screw_dot(meant, meant))
        return change;
    struct mobility now = inertia_mobility(dynamics, orientation);
    return screw_scale(mobility_move(&now, meant), 1 / dynamics->time_scale);
}

__attribute__((flatten)) static void close_members(void *context, struct span_of_work span)
{
    struct world *world = context;
    const struct crowd *crowd = &world->constraints.crowd;
    for (size_t slot = span.first; slot < span.end; slot++) {
        const struct crowd_member *member = &crowd->members.items[slot];
        kick_deliver(world, member->body, closing_change(world, member), AFTER_KICK,
                     &crowd->gained.items[slot]);
    }
}

/* Of the remainder, the part that these locks could have given. */
static struct account held_by_locks(const struct account *rest, unsigned locks)
{
    struct account held = {0};
    for (int axis = 0; axis < 3; axis++) {
        unsigned turning = 1U << (LOCK_ROTATION + axis) | (LOCKS_LINEAR & ~(1U << axis));
        held.impulse.at[axis] = locks >> axis & 1 ? rest->impulse.at[axis] : 0;
        held.angular_impulse.at[axis] = locks & turning ? rest->angular_impulse.at[axis] : 0;
    }
    return held;
}

void crowd_close(struct world *world)
{
    struct crowd *crowd = &world->constraints.crowd;
    const struct islands *islands = &world->constraints.islands;
    if (islands->crowds.count == 0)
        return;
    parallel_parts(world->machine.threads, crowd->members.count, close_members, world);

    struct account rest = {0};
    const struct account *each = crowd->gained.items;
    unsigned all_locks = 0;
    ARRAY_EACH(const uint32_t, index, islands->crowds) {
        const struct island *island = &islands->list.items[*index];
        struct account gained = {0};

        for (uint32_t i = 0; i < island->bodies.count; i++)
            account_merge(&gained, each++);
        island_cancel_gain(world, island, &gained);
        account_merge(&rest, &gained);
        all_locks |= island->locks;
    }

    struct takings all = {0};
    ARRAY_EACH(const struct takings, block, crowd->takings) {
        account_merge(&all.contact, &block->contact);
        account_merge(&all.friction, &block->friction);
        account_merge(&all.joints, &block->joints);
        all.driven_work += block->driven_work;
        all.strain += block->strain;
    }
    /* Soft rows are springs, and may give back what they took: as much as their strain allows. */
    double passive = rest.work - all.driven_work,
           returned = scalar_clamp(passive, 0, crowd->credit);
    crowd->credit = scalar_clamp(crowd->credit - passive, 0, all.strain);
    all.driven_work += returned;
    all.passive_work = passive - returned;

    account_add_scaled(&rest, &all.contact, -1);
    account_add_scaled(&rest, &all.friction, -1);
    account_add_scaled(&rest, &all.joints, -1);
    all.locks = held_by_locks(&rest, all_locks);
    account_add_scaled(&rest, &all.locks, -1);
    account_merge(crowd->batches.count
                      ? &all.contact
                      : &world->constraints.links[crowd->joints.items.items->index].account,
                  &rest);
    takings_post(&all, &world->state.ledger);
}
