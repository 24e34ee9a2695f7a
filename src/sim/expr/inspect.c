#include "sim/expr/inspect.h"

#include <string.h>

#include "sim/expr/node.h"
#include "sim/joints/drive.h"
#include "sim/model/model.h"
#include "sim/model/targets.h"
#include "sim/query/ray.h"

static bool is_of(const struct quantity *table, const struct quantity *quantity)
{
    while (table->name && table != quantity)
        table++;
    return table == quantity;
}

static bool is_named(const struct quantity *quantity, const char *start)
{
    size_t length = strlen(start);
    return strncmp(quantity->name, start, length) == 0 &&
           (quantity->name[length] == '\0' || quantity->name[length] == '.');
}

static bool is_asleep(const char *name, unsigned reads)
{
    (void)reads;
    return strcmp(name, "asleep") == 0;
}

static void visit_needs(const struct expr *expr, struct definition_set *seen,
                        void (*visit)(void *owner, enum expr_need need, uint32_t index),
                        void *owner)
{
    if (expr->op == OP_DEFINITION && !definition_set_add(seen, expr->index))
        return;
    if (expr->op == OP_STATE)
        visit(owner, NEED_STATE, expr->index);
    bool moves = expr->reads & (READS_POSE | READS_VELOCITY);
    if (expr->op == OP_QUANTITY) {
        const struct quantity *quantity = expr->quantity;
        if (moves && !(expr->reads & READS_JOINTS) && expr->index != INDEX_OF_IT)
            visit(owner, NEED_BODY, expr->index);
        if (is_named(quantity, "asleep") && expr->index != INDEX_OF_IT)
            visit(owner, NEED_SLEEP, expr->index);
        if (is_named(quantity, "angle"))
            visit(owner, NEED_TURNS, expr->index);
        if (is_named(quantity, "force") || is_named(quantity, "torque"))
            visit(owner, NEED_JOINT_LOAD, expr->index);
        else if (is_of(joint_quantities, quantity) && !is_named(quantity, "broken") &&
                 !is_named(quantity, "effort"))
            visit(owner, NEED_JOINT_COORDINATE, expr->index);
    }
    for (int i = 0; expr->op == OP_TOUCHING && i < 2; i++)
        visit(owner, NEED_TOUCHING, expr->bodies[i]);
    if (expr->op == OP_CONTACT_FORCE)
        visit(owner, NEED_CONTACT_FORCE, NO_INDEX);
    if (expr->op == OP_METRIC)
        visit(owner, NEED_METRIC, expr->index);
    bool of_sleep = expr->op >= OP_SUM_OF && expr_find_quantity(expr, is_asleep);
    for (uint32_t i = 0; of_sleep && i < expr->set->count; i++)
        visit(owner, NEED_SLEEP, expr->set->bodies[i]);
    for (uint32_t i = 0; expr->op >= OP_SUM_OF && moves && i < expr->set->count; i++)
        visit(owner, NEED_BODY, expr->set->bodies[i]);
    for (size_t i = 0; i < expr->count; i++)
        visit_needs(expr->operands[i], seen, visit, owner);
}

void expr_visit_needs(const struct expr *expr,
                      void (*visit)(void *owner, enum expr_need need, uint32_t index), void *owner)
{
    visit_needs(expr, &(struct definition_set){0}, visit, owner);
}

static void visit_bodies(const struct expr *expr, struct definition_set *seen,
                         const struct model *model, void (*visit)(void *owner, uint32_t body),
                         void *owner)
{
    if (!(expr->reads & (READS_POSE | READS_VELOCITY | READS_SENSES)) ||
        (expr->op == OP_DEFINITION && !definition_set_add(seen, expr->index)))
        return;
    for (size_t i = 0; i < expr->count; i++)
        visit_bodies(expr->operands[i], seen, model, visit, owner);
    if (expr->op != OP_QUANTITY)
        return;
    uint32_t bodies[] = {NO_INDEX, NO_INDEX};
    if (expr->reads & READS_JOINTS) {
        const struct joint *joint = model->joints.items[expr->index];
        bodies[0] = joint->a;
        bodies[1] = joint->b;
    } else if (is_of(ray_quantities, expr->quantity)) {
        bodies[0] = model_ray(model, expr->index)->body;
    } else if (!(expr->reads & READS_SENSES)) {
        bodies[0] = expr->index;
    }
    for (int i = 0; i < 2 && bodies[i] < FIRST_SOFT_INDEX; i++)
        visit(owner, bodies[i]);
}

void expr_visit_bodies(const struct expr *expr, const struct model *model,
                       void (*visit)(void *owner, uint32_t body), void *owner)
{
    visit_bodies(expr, &(struct definition_set){0}, model, visit, owner);
}

static const char *find_quantity(const struct expr *expr, struct definition_set *seen,
                                 bool (*matches)(const char *name, unsigned reads))
{
    if (expr->op == OP_DEFINITION && !definition_set_add(seen, expr->index))
        return NULL;
    const char *name = expr->op == OP_QUANTITY        ? expr->quantity->name
                       : expr->op == OP_TOUCHING      ? "touching"
                       : expr->op == OP_CONTACT_FORCE ? "contact_force"
                       : expr->op == OP_STATE         ? "states"
                                                      : NULL;
    const char *found = name && matches(name, expr->reads) ? name : NULL;
    /* What initial() reads comes from the scene. */
    for (size_t i = 0; !found && expr->op != OP_INITIAL && i < expr->count; i++)
        found = find_quantity(expr->operands[i], seen, matches);
    return found;
}

const char *expr_find_quantity(const struct expr *expr,
                               bool (*matches)(const char *name, unsigned reads))
{
    return find_quantity(expr, &(struct definition_set){0}, matches);
}

enum { KILOGRAM, METRE, RADIAN, SECOND, BASE_COUNT, MAX_POWER = 16 };

struct si_unit {
    const char *name; /* NULL if it is to be spelt from the powers */
    double powers[BASE_COUNT];
    enum { UNIT_KNOWN, UNIT_OF_CONSTANT, UNIT_UNKNOWN } knowledge;
};

static const struct {
    struct si_unit unit;
    const char *quantities[7];
} quantity_units[] = {
    {{"s", {0, 0, 0, 1}}, {"t", "dt"}},
    {{"kg", {1}}, {"mass"}},
    {{"m", {0, 1}},
     {"position", "lowest", "distance", "point", "radius", "contacts.max_depth", "joints.max_gap"}},
    {{"m/s", {0, 1, 0, -1}}, {"velocity", "speed", "rate"}},
    {{"rad", {0, 0, 1}}, {"angle"}},
    {{"rad/s", {0, 0, 1, -1}}, {"angular_velocity", "spin"}},
    {{"J", {1, 2, 0, -2}}, {"energy", "kinetic_energy", "work"}},
    {{"N", {1, 1, 0, -2}}, {"force"}},
    {{"N m", {1, 2, 0, -2}}, {"torque"}},
    {{"kg m/s", {1, 1, 0, -1}}, {"momentum"}},
    {{"kg m^2/s", {1, 2, 0, -1}}, {"angular_momentum"}},
    {{"N s", {1, 1, 0, -1}}, {"impulse"}},
    {{"N m s", {1, 2, 0, -1}}, {"angular_impulse"}},
    {{"kg m^2", {1, 2}}, {"inertia"}},
    {{"m^3", {0, 3}}, {"volume"}},
};

static const struct si_unit pure = {0}, unknown = {.knowledge = UNIT_UNKNOWN};
static const struct si_unit radians = {.powers[RADIAN] = 1};

static struct si_unit unit_named(const struct quantity *quantity)
{
    for (size_t i = 0; i < COUNT_OF(quantity_units); i++)
        for (size_t j = 0; j < COUNT_OF(quantity_units[i].quantities); j++)
            if (quantity_units[i].quantities[j] &&
                is_named(quantity, quantity_units[i].quantities[j]))
                return quantity_units[i].unit;
    return pure;
}

static struct si_unit unit_of_quantity(const struct expr *expr, const struct model *model)
{
    const struct quantity *quantity = expr->quantity;
    if (is_named(quantity, "volume") && settings_are_flat(&model->settings))
        return (struct si_unit){.powers[METRE] = 2};
    if (is_named(quantity, "rate") &&
        ((const struct joint *)model->joints.items[expr->index])->type->is_angular)
        return (struct si_unit){.powers = {[RADIAN] = 1, [SECOND] = -1}};
    if (is_named(quantity, "effort")) {
        const struct joint *joint = model->joints.items[expr->index];
        const struct gear *gear = joint_as_gear(joint);
        joint = gear ? model->joints.items[gear->coupled[1]] : joint;
        return unit_named(&(struct quantity){joint->type->is_angular ? "torque" : "force"});
    }
    return unit_named(quantity);
}

static bool have_same_powers(struct si_unit a, struct si_unit b)
{
    bool same = true;
    for (int i = 0; i < BASE_COUNT; i++)
        same &= a.powers[i] == b.powers[i];
    return same;
}

/* a b^power */
static struct si_unit product(struct si_unit a, struct si_unit b, double power)
{
    if (a.knowledge != UNIT_KNOWN || b.knowledge != UNIT_KNOWN)
        return unknown;
    if (have_same_powers(b, pure))
        return a;
    struct si_unit result = {0};
    for (int i = 0; i < BASE_COUNT; i++) {
        result.powers[i] = a.powers[i] + power * b.powers[i];
        if (!(fabs(result.powers[i]) <= MAX_POWER) || result.powers[i] != floor(result.powers[i]))
            return unknown;
    }
    return result;
}

static struct si_unit unit_of(const struct expr *expr, const struct model *model);

/* Of operands that must agree. A constant takes the unit of the others. */
static struct si_unit shared_unit(const struct expr *expr, size_t first, const struct model *model)
{
    struct si_unit shared = {.knowledge = UNIT_OF_CONSTANT};
    for (size_t i = first; i < expr->count; i++) {
        struct si_unit unit = unit_of(expr->operands[i], model);
        if (unit.knowledge == UNIT_OF_CONSTANT)
            continue;
        if (shared.knowledge == UNIT_OF_CONSTANT)
            shared = unit;
        else if (unit.knowledge != UNIT_KNOWN || !have_same_powers(shared, unit))
            return unknown;
    }
    return shared;
}

static struct si_unit unit_of_call(const struct expr *expr, const struct model *model)
{
    const struct expr **in = expr->operands;
    if (expr->op == OP_BINARY) {
        if (expr->binary == expr_min || expr->binary == expr_max)
            return shared_unit(expr, 0, model);
        if (expr->binary == scalar_atan2)
            return radians;
        return expr->binary == scalar_pow && in[1]->op == OP_CONSTANT
                   ? product(pure, unit_of(in[0], model), in[1]->constant.x)
                   : unknown;
    }
    if (expr->unary == fabs || expr->unary == floor || expr->unary == round)
        return unit_of(in[0], model);
    if (expr->unary == sqrt)
        return product(pure, unit_of(in[0], model), 0.5);
    return expr->unary == scalar_asin || expr->unary == scalar_acos || expr->unary == scalar_atan
               ? radians
               : pure;
}

static struct si_unit unit_of(const struct expr *expr, const struct model *model)
{
    expr = expr_written_out(expr);
    const struct expr **in = expr->operands;
    switch (expr->op) {
    case OP_STATE:
    case OP_INTERP:
    case OP_DEFINITION:
    case OP_DRAW:
    case OP_METRIC:
        return unknown;
    case OP_CONSTANT:
        return (struct si_unit){.knowledge = UNIT_OF_CONSTANT};
    case OP_QUANTITY:
        return unit_of_quantity(expr, model);
    case OP_CONTACT_FORCE:
        return unit_named(&(struct quantity){"force"});
    case OP_CROSS:
    case OP_MULTIPLY:
    case OP_DOT:
    case OP_DIVIDE:
        return product(unit_of(in[0], model), unit_of(in[1], model),
                       expr->op == OP_DIVIDE ? -1 : 1);
    case OP_UNARY:
    case OP_BINARY:
        return unit_of_call(expr, model);
    case OP_IF:
        return shared_unit(expr, 1, model);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATE:
    case OP_VECTOR:
    case OP_COMPONENT:
    case OP_NORM:
    case OP_INITIAL:
    case OP_SUM_OF:
    case OP_MEAN_OF:
    case OP_MIN_OF:
    case OP_MAX_OF:
        return shared_unit(expr, 0, model);
    default:
        return pure;
    }
}

static void add_power(struct unit_text *result, const char *before, int base, double power)
{
    static const char *const bases[] = {"kg", "m", "rad", "s"};
    size_t length = strlen(result->text);
    format_into(result->text + length, sizeof result->text - length,
                power == 1 ? "%s%s" : "%s%s^%g", before, bases[base], power);
}

struct unit_text expr_unit(const struct expr *expr, const struct model *model)
{
    struct si_unit unit = unit_of(expr, model);
    struct unit_text result = {""};
    if (unit.knowledge != UNIT_KNOWN)
        return result;
    for (size_t i = 0; !unit.name && i < COUNT_OF(quantity_units); i++)
        if (have_same_powers(unit, quantity_units[i].unit))
            unit = quantity_units[i].unit;
    if (unit.name) {
        format_into(result.text, sizeof result.text, "%s", unit.name);
        return result;
    }
    for (int i = 0; i < BASE_COUNT; i++)
        if (unit.powers[i] > 0)
            add_power(&result, result.text[0] ? " " : "", i, unit.powers[i]);
    for (int i = 0; i < BASE_COUNT; i++)
        if (unit.powers[i] < 0)
            add_power(&result, result.text[0] ? "/" : "1/", i, -unit.powers[i]);
    return result;
}
