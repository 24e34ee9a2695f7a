/* A force, a torque and a potential that the scene gives as expressions. */
#include "sim/expr/formula.h"
#include "sim/expr/inspect.h"
#include "sim/forces/field.h"

struct custom {
    struct field field;
    struct vector_formula force, torque;
    struct formula potential;
};

static struct expr_context context_at(const struct force *force, const struct force_view *view,
                                      uint32_t body)
{
    struct expr_context context = force_context(view, body);
    context.it_is_whole = force_whole(force, view->model, body) != NULL;
    return context;
}

static struct load load_on(const struct force *force, const struct force_view *view, uint32_t body)
{
    const struct custom *custom = (const struct custom *)force;
    struct expr_context context = context_at(force, view, body);
    return (struct load){.force = vector_formula_evaluate(&custom->force, &context),
                         .torque = vector_formula_evaluate(&custom->torque, &context),
                         .body = body};
}

/* A potential accounts for the work only if both depend on the poses of dynamic bodies alone. */
static bool is_conservative(const struct custom *custom)
{
    unsigned reads = custom->field.force.reads | formula_reads(&custom->potential);
    return custom->potential.expr &&
           !(reads & ~(unsigned)(READS_POSE | READS_JOINTS | READS_MODEL));
}

static void law(const struct custom *custom, const struct force_view *view,
                struct force_output *output)
{
    output->potential_is_idle = !is_conservative(custom);
    for (struct field_iterator target = field_targets(&custom->field, view);
         target_next(&target);) {
        struct load load = load_on(&custom->field.force, view, target.body);
        load.conservative = !output->potential_is_idle;
        output_add(output, load);
        struct expr_context context = context_at(&custom->field.force, view, target.body);
        context.live_totals = NULL; /* the totals are made of the potentials */
        if (custom->potential.expr)
            output->potential +=
                target_share(&target) * expr_number(custom->potential.expr, &context);
    }
}

FORCE_BATCH(apply, law)

/* The bodies that the formulas name. Any beyond these few are taken as constant. */
struct named_bodies {
    uint32_t bodies[16];
    size_t count;
};

static void add_named(void *owner, uint32_t body)
{
    struct named_bodies *named = owner;
    for (size_t i = 0; i < named->count; i++)
        if (named->bodies[i] == body)
            return;
    if (named->count < COUNT_OF(named->bodies))
        named->bodies[named->count++] = body;
}

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct custom *custom = (const struct custom *)force;
    struct named_bodies named = {0};
    for (int i = 0; i < 6; i++) {
        const struct expr *expr = (i < 3 ? &custom->force : &custom->torque)->parts[i % 3].expr;
        if (expr)
            expr_visit_bodies(expr, view->model, add_named, &named);
    }
    for (struct field_iterator target = field_targets(&custom->field, view);
         target_next(&target);) {
        jacobian_add_differences(jacobian, load_on, force, target.body, target.body);
        for (size_t i = 0; i < named.count; i++)
            if (named.bodies[i] != target.body)
                jacobian_add_differences(jacobian, load_on, force, target.body, named.bodies[i]);
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    const struct custom *custom = entry;
    return vector_formula_given(&custom->force) || vector_formula_given(&custom->torque) ||
           setup_fail(setup, NULL, "a custom force needs \"force\" or \"torque\"");
}

static void link(void *entry)
{
    struct custom *custom = entry;
    custom->field.force.reads =
        vector_formula_reads(&custom->force) | vector_formula_reads(&custom->torque);
    if (formula_reads(&custom->potential) & (READS_TIME | READS_RESULTS))
        custom->field.force.reads |= READS_TIME; /* the potential can change while nothing moves */
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR_FORMULA, struct custom, force), .unit = "N", .binds_it = true, .absent = "none",
     .help = "Through the centre of mass, in the world's frame"},
    {KEY(KEY_VECTOR_FORMULA, struct custom, torque), .axial = true, .unit = "N m", .binds_it = true,
     .absent = "none", .help = "In the world's frame"},
    {KEY(KEY_FORMULA, struct custom, potential), .unit = "J", .fixed = true, .binds_it = true,
     .absent = "none",
     .help = "Each target's part; if the force is not its gradient, energy-drift says so"},
    {0},
};

const struct force_type custom_force = {
    .table.name = "custom",
    .table.summary = "Any law, as expressions in which `it` is the body acted on.",
    .table.example =
        "{type: custom, force: [-it.position.x^3, 0, 0], potential: it.position.x^4/4}",
    .table.size = sizeof(struct custom),
    .table.keys = keys,
    .table.base = &field_table,
    .table.prepare = prepare,
    .table.link = link,
    .stiff = true,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};
