#include "sim/dynamics/stepping/systems.h"

#include "sim/expr/inspect.h"
#include "sim/forces/field.h"
#include "sim/forces/pair.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/forces/sensor.h"
#include "sim/dynamics/stepping/needs.h"

/* The bodies that one force reads. */
struct coupling {
    const struct world *world;
    uint32_t first; /* that can move, or NO_INDEX */
};

static void couple(struct coupling *coupling, uint32_t body)
{
    const struct world *world = coupling->world;
    if (body >= world->model->body_count || !world_can_push(world, body))
        return;
    if (coupling->first == NO_INDEX)
        coupling->first = body;
    sets_join(world, world->stepping->system, coupling->first, body);
}

static void couple_need(void *owner, enum expr_need need, uint32_t index)
{
    struct coupling *coupling = owner;
    if (need == NEED_BODY) {
        couple(coupling, index);
    } else if (need == NEED_JOINT_COORDINATE) {
        couple(coupling, coupling->world->state.joints[index]->a);
        couple(coupling, coupling->world->state.joints[index]->b);
    }
}

/* What its keys name, so that a new type of force need say nothing. */
static void couple_keys(struct coupling *coupling, const struct force *force)
{
    for (const struct key_table *table = &force->type->table; table; table = table->base) {
        for (const struct key *key = table->keys; key && key->name; key++) {
            const void *field = (const char *)force + key->offset;
            const struct formula *formulas = field;
            int count = key->type == KEY_VECTOR_FORMULA ? 3 : key->type == KEY_FORMULA;
            for (int i = 0; i < count; i++)
                if (formulas[i].expr)
                    expr_visit_needs(formulas[i].expr, couple_need, coupling);
            if (key->type == KEY_BODY)
                couple(coupling, *(const uint32_t *)field);
        }
    }
}

static void couple_force(const struct world *world, size_t entry)
{
    const struct force *force = world->loading.outputs[entry].force;
    if (key_table_extends(&force->type->table, &pair_table)) {
        const struct pair *pair = (const struct pair *)force;
        sets_join(world, world->stepping->system, pair->a, pair->b);
        return;
    }
    bool is_sensor = entry >= world->loading.count - world->model->sensors.count;
    if (is_sensor && !sensor_acts((const struct sensor *)force))
        return;
    const struct field *field = is_sensor ? NULL : (const struct field *)force;
    struct coupling coupling = {world, NO_INDEX};
    couple_keys(&coupling, force);
    if (field && field->region)
        couple(&coupling, field->region->body);
    bool reads_all = force->reads & (READS_TOTALS | READS_SENSES | READS_LEDGER);
    if (coupling.first == NO_INDEX && !force->type->mutual && !reads_all)
        return;
    const struct body_set *set = field && !reads_all ? field->set : NULL;
    for (uint32_t i = 0; i < (set ? set->count : world->model->body_count); i++)
        couple(&coupling, set ? set->bodies[i] : i);
}

static void couple_joint(const struct world *world, const struct joint *joint)
{
    struct coupling coupling = {world, NO_INDEX};
    couple(&coupling, joint->a);
    couple(&coupling, joint->b);
    if (motor_reads_state(joint))
        expr_visit_needs(joint->motor->speed.expr, couple_need, &coupling);
}

/* Under `adaptive` a pair with no load may be in the midst of an impact, which its trial closes in
 * on. */
static bool is_touching(const struct world *world, const struct contact *contact)
{
    return contact_load(&world->contacts, contact) > 0 ||
           (contact->least_gap <= UNMOVED * contact->size &&
            (world->soft || integrator_of(&world->model->settings) != &adaptive_integrator));
}

static void mark_systems(const struct world *world)
{
    const struct state *state = &world->state;
    const struct stepping *stepping = world->stepping;
    double h = needs_longest_step(world);
    for (uint32_t body = 0; body < world->model->rigid_count; body++) {
        if (state->status[body] == STATUS_ASLEEP)
            systems_mark(world, body, SYSTEM_HELD);
        if (stepping->engaged[body] && stepping->needs[body].rate * h > 1)
            systems_mark(world, body, SYSTEM_ENGAGED);
    }
    for (uint32_t i = 0; i < world->model->joints.count; i++) {
        if (joint_holds(state, i)) {
            systems_mark(world, state->joints[i]->a, SYSTEM_HELD);
            systems_mark(world, state->joints[i]->b, SYSTEM_HELD);
        }
    }
    ARRAY_EACH(const struct contact, contact, world->contacts.list) {
        if (!contact->linked)
            continue;
        unsigned marks = is_touching(world, contact) ? SYSTEM_HELD
                         : contact->restitution > 0  ? SYSTEM_NEAR | SYSTEM_BOUNCES
                                                     : SYSTEM_NEAR;
        systems_mark(world, contact->body[0], marks);
        systems_mark(world, contact->body[1], marks);
    }
}

void systems_find(struct world *world)
{
    const struct state *state = &world->state;
    uint32_t *system = world->stepping->system;
    for (uint32_t body = 0; body < world->model->body_count; body++) {
        system[body] = body;
        world->stepping->marks[body] = 0;
    }
    for (uint32_t i = 0; i < world->model->joints.count; i++)
        if (joint_holds(state, i))
            couple_joint(world, state->joints[i]);
    for (size_t entry = 0; entry < world->loading.count; entry++)
        if (world->loading.outputs[entry].duty > 0)
            couple_force(world, entry);
    for (uint32_t body = 0; body < world->model->body_count; body++)
        system[body] = system[system[body]];
    mark_systems(world);
}
