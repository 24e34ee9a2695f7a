#include "sim/audit/forces/extras.h"

#include "sim/audit/base/combining.h"

/* A coefficient of friction that is off by less than this is within any engine's error. */
static const double least_friction = 0.01;

static const struct collider *collider_at(const struct audit_context *context, uint32_t index)
{
    return &context->model->colliders.items[index];
}

double term_declared(const struct audit_context *context, struct term term)
{
    if (term.kind == TERM_FRICTION || term.kind == TERM_ROLLING_FRICTION) {
        struct material material = colliders_combine(
            context->model, collider_at(context, term.index), collider_at(context, term.other));
        return term.kind == TERM_FRICTION ? material.friction : material.rolling_friction;
    }
    if (term.kind != TERM_JOINT_DAMPING && term.kind != TERM_JOINT_FRICTION)
        return 0;
    const struct list *joints = &context->model->joints;
    size_t first = term.index == NO_INDEX ? 0 : term.index,
           end = term.index == NO_INDEX ? joints->count : first + 1;
    double most = 0;
    for (size_t i = first; i < end && most == 0 && i < first + MAX_TERMS; i++) {
        const struct joint *joint = joints->items[i];
        most = term.kind == TERM_JOINT_DAMPING ? joint->viscosity : joint->friction;
    }
    return most;
}

bool term_is_faulty(const struct audit_context *context, struct term term, struct estimate excess)
{
    double tolerance = context->request.tolerance;
    if (term.kind >= TERM_FRICTION && term.kind <= TERM_JOINT_FRICTION)
        tolerance *= term_declared(context, term);
    return estimate_excludes_zero(
        excess, scalar_max(tolerance, term.kind == TERM_FRICTION ? least_friction : 0));
}

struct extras_reported extras_begin(struct audit_context *context)
{
    const struct model *model = context->model;
    struct extras_reported reported = {0};
    for (enum term_kind kind = TERM_FRICTION; kind < TERM_KIND_COUNT; kind++) {
        size_t count = kind >= TERM_INERTIA         ? model->body_count
                       : kind >= TERM_JOINT_DAMPING ? model->joints.count
                                                    : model->colliders.count;
        reported.partners[kind] = ARENA_NEW(&context->arena, uint32_t, count + 1);
    }
    return reported;
}

/* Returns whether the term is new. */
static bool claim(struct extras_reported *reported, struct term term)
{
    if (!reported->partners[term.kind])
        return true;
    uint32_t *partner = &reported->partners[term.kind][term.index == NO_INDEX ? 0 : term.index + 1];
    bool is_new = *partner != term.other + 1;
    *partner = term.other + 1;
    return is_new;
}

static struct finding *raise_for(struct audit_context *context, enum finding_code code,
                                 uint32_t source, uint32_t body)
{
    return audit_context_raise(context, code, context->bodies[body].first_frame, source, body);
}

static struct estimate shifted(struct estimate excess, double declared)
{
    return (struct estimate){scalar_max(declared + excess.value, 0),
                             scalar_max(declared + excess.low, 0), declared + excess.high};
}

/* The names of a measured number, of the scene's, and of the ends of its range. */
struct figure_names {
    const char *value, *declared, *low, *high;
};

#define FIGURE_NAMES(name)                                                                         \
    ((struct figure_names){name, "declared_" name, name "_low", name "_high"})

static void set_figures(struct finding *finding, struct figure_names names,
                        struct estimate estimate, double declared)
{
    finding->measured[0] = (struct figure){names.value, estimate.value};
    finding->measured[1] = (struct figure){names.declared, declared};
    finding->measured[2] = (struct figure){names.low, estimate.low};
    finding->measured[3] = (struct figure){names.high, estimate.high};
}

static void describe_unnamed(struct finding *finding, const struct estimate *found,
                             uint64_t columns, double mass, struct text *terms)
{
    static const struct {
        int column;
        const char *name, *words, *unit;
    } dampings[] = {{COLUMN_DAMPING, "linear_damping", "a linear", "s"},
                    {COLUMN_SPIN_DAMPING, "angular_damping", "an angular", "s"},
                    {COLUMN_QUADRATIC, "quadratic_damping", "a quadratic", "m"}};
    struct figure *figure = finding->measured;
    for (size_t i = 0; i < COUNT_OF(dampings); i++) {
        if (!(columns & column_bit(dampings[i].column)))
            continue;
        *figure = (struct figure){dampings[i].name, found[dampings[i].column].value};
        text_format(terms, "%s%s damping of %.3g/%s", terms->length ? " and " : "",
                    dampings[i].words, (figure++)->value, dampings[i].unit);
    }
    if (columns >> COLUMN_CONSTANT & 7) {
        dvec3 force = vec_zero();
        for (int axis = 0; axis < 3; axis++)
            if (estimate_excludes_zero(found[COLUMN_CONSTANT + axis], 0))
                force.at[axis] = mass * found[COLUMN_CONSTANT + axis].value;
        *figure = (struct figure){"force", vec_length(force)};
        text_format(terms, "%sa constant force of [%.3g, %.3g, %.3g] N",
                    terms->length ? " and " : "", force.x, force.y, force.z);
    }
}

static void report_unnamed(struct audit_context *context, uint32_t body,
                           const struct estimate *found, uint64_t columns)
{
    struct finding *finding = raise_for(context, FINDING_UNDECLARED_FORCE, NO_INDEX, body);
    if (!finding)
        return;
    struct text terms = {0};
    describe_unnamed(finding, found, columns, context->model->dynamics[body].mass, &terms);
    FINDING_SAY(finding->message, "\"%s\" takes %s, which the scene does not declare.",
                audit_context_body_name(context, body), text_string(&terms));
    context->arena.failed |= terms.failed;
    text_free(&terms);
}

static void report_gyroscopic(struct audit_context *context, uint32_t body, struct estimate omitted)
{
    struct finding *finding = raise_for(context, FINDING_MISSING_GYROSCOPIC, NO_INDEX, body);
    if (!finding)
        return;
    struct estimate gain = {1 - omitted.value, 1 - omitted.high, 1 - omitted.low};
    set_figures(finding, FIGURE_NAMES("gyroscopic_gain"), gain, 1);
    FINDING_SAY(
        finding->message,
        "\"%s\" tumbles without the gyroscopic term of Euler's equations, whose gain is %.2f, "
        "so it does not keep its angular momentum. Equal moments of inertia would look the same.",
        audit_context_body_name(context, body), round(100 * gain.value) / 100 + 0.0);
}

static void report_moments(struct audit_context *context, uint32_t body,
                           const struct estimate *excess)
{
    struct finding *finding = raise_for(context, FINDING_MASS_MISMATCH, NO_INDEX, body);
    if (!finding)
        return;
    dvec3 moments = context->model->dynamics[body].moments;
    int worst = fabs(excess[1].value) > fabs(excess[0].value);
    double declared = moments.at[1 + worst];
    struct estimate ratio = shifted(excess[worst], 1);
    set_figures(
        finding, FIGURE_NAMES("inertia"),
        (struct estimate){declared * ratio.value, declared * ratio.low, declared * ratio.high},
        declared);
    FINDING_SAY(
        finding->message,
        "\"%s\" turns as if its principal moments of inertia were as %.3g : %.3g : %.3g, and "
        "the scene's are %.3g, %.3g and %.3g kg m^2.",
        audit_context_body_name(context, body), moments.x, moments.y * (1 + excess[0].value),
        moments.z * (1 + excess[1].value), moments.x, moments.y, moments.z);
}

struct finding *extras_raise_mass(struct audit_context *context, uint32_t body,
                                  enum channel channel, struct estimate ratio, const char *remark)
{
    struct finding *finding = raise_for(context, FINDING_MASS_MISMATCH, NO_INDEX, body);
    if (!finding)
        return NULL;
    const struct dynamics *dynamics = &context->model->dynamics[body];
    bool linear = channel == CHANNEL_LINEAR;
    double declared = linear ? dynamics->mass : vec_norm1(dynamics->moments) / 3;
    struct estimate found = {declared * ratio.value, declared * ratio.low, declared * ratio.high};
    set_figures(finding, linear ? FIGURE_NAMES("mass") : FIGURE_NAMES("inertia"), found, declared);
    FINDING_SAY(
        finding->message,
        "\"%s\" moves as if its %s were %.4g %s (%.4g to %.4g), and the scene declares %.4g.%s",
        audit_context_body_name(context, body), linear ? "mass" : "mean moment of inertia",
        found.value, linear ? "kg" : "kg m^2", found.low, found.high, declared, remark);
    return finding;
}

static void report_lingering(struct audit_context *context, uint32_t body, struct term term,
                             struct estimate gain)
{
    const struct force *force = NULL;
    for (size_t i = 0; !force && i < context->model->acting.count; i++)
        if (((const struct force *)context->model->acting.items[i])->source == term.index)
            force = context->model->acting.items[i];
    bool is_late = term.kind == TERM_LATE;
    size_t frame = context->bodies[body].first_frame;
    while (force && is_late && frame + 1 < context->recording->frame_count &&
           context->time[frame] < force->stop)
        frame++;
    struct finding *finding =
        force ? audit_context_raise(context, FINDING_LINGERING_FORCE, frame, term.index, body)
              : NULL;
    if (!finding)
        return;
    set_figures(finding, FIGURE_NAMES("gain"), gain, 0);
    finding->measured[4] =
        (struct figure){is_late ? "stop" : "start", is_late ? force->stop : force->start};
    FINDING_SAY(
        finding->message, "\"%s\" acts on \"%s\" %s at t = %.6g s, with a gain of %.3f.",
        model_source_name(context->model, term.index), audit_context_body_name(context, body),
        is_late ? "after its stop" : "before its start", finding->measured[4].value, gain.value);
}

static void report_friction(struct audit_context *context, uint32_t body, struct term term,
                            struct estimate excess)
{
    const struct collider *a = collider_at(context, term.index),
                          *b = collider_at(context, term.other);
    double declared = term_declared(context, term);
    struct estimate found = shifted(excess, declared);
    if (term.kind == TERM_FRICTION) {
        combining_raise_mismatch(context,
                                 &(struct contact_measurement){COEFFICIENT_FRICTION,
                                                               {a, b},
                                                               found,
                                                               context->bodies[body].first_frame,
                                                               "While they slide"});
        return;
    }
    struct finding *finding =
        raise_for(context, FINDING_CONTACT_MISMATCH, SOURCE_FRICTION, a->body);
    if (!finding)
        return;
    finding_name(&finding->bodies, b->body);
    set_figures(finding, FIGURE_NAMES("rolling_friction"), found, declared);
    FINDING_SAY(finding->message,
                "The rolling friction between \"%s\" and \"%s\" is %.3g m (%.3g to %.3g), and the "
                "scene declares %.3g.",
                audit_context_body_name(context, a->body),
                audit_context_body_name(context, b->body), found.value, found.low, found.high,
                declared);
}

static void report_joint(struct audit_context *context, uint32_t body, struct term term,
                         struct estimate excess)
{
    static const char *const units[2][2] = {{"N", "N m"}, {"N s/m", "N m s/rad"}};
    const struct joint *joint =
        term.index == NO_INDEX ? NULL : context->model->joints.items[term.index];
    bool is_damping = term.kind == TERM_JOINT_DAMPING;
    double declared = term_declared(context, term);
    struct estimate found = shifted(excess, declared);
    enum finding_code code = declared == 0                  ? FINDING_UNDECLARED_FORCE
                             : found.value < 0.1 * declared ? FINDING_DROPPED_FORCE
                                                            : FINDING_FORCE_MISMATCH;
    struct finding *finding = raise_for(context, code, joint ? joint->source : NO_INDEX, body);
    if (!finding)
        return;
    set_figures(finding, is_damping ? FIGURE_NAMES("damping") : FIGURE_NAMES("friction"), found,
                declared);
    FINDING_SAY(finding->message,
                "%s \"%s\" has %s of %.3g %s (%.3g to %.3g), and the scene declares %.3g.",
                joint ? "The joint" : "Each joint in the mechanism of",
                joint ? model_source_name(context->model, joint->source)
                      : audit_context_body_name(context, body),
                is_damping ? "a damping" : "a dry friction", found.value,
                units[is_damping][!joint || joint->type->is_angular], found.low, found.high,
                declared);
    FINDING_SAY(finding->fix,
                "Compare the engine's %s of the joint with the scene's, and look for a default.",
                is_damping ? "damping" : "friction");
}

static void report_term(struct audit_context *context, uint32_t body, struct term term,
                        struct estimate excess)
{
    if (term.kind <= TERM_LATE)
        report_lingering(context, body, term, excess);
    else if (term.kind <= TERM_ROLLING_FRICTION)
        report_friction(context, body, term, excess);
    else if (term.kind <= TERM_JOINT_FRICTION)
        report_joint(context, body, term, excess);
    else if (term.kind == TERM_INERTIA)
        extras_raise_mass(context, term.index, CHANNEL_ANGULAR, shifted(excess, 1),
                          " Forces that are all too strong or too weak may look the same.");
    else
        extras_raise_mass(context, term.index, CHANNEL_LINEAR, shifted(excess, 1),
                          " Only its ratio to the masses that it is linked with may show.");
}

void extras_report(struct audit_context *context, struct extras_reported *reported, uint32_t body,
                   const struct regression_result *solution, uint64_t columns)
{
    const struct audited_body *audited = &context->bodies[body];
    const struct estimate *found = solution->coefficients;
    double tolerance = context->request.tolerance;
    if (columns & (column_bit(COLUMN_GYROSCOPIC) - 1))
        report_unnamed(context, body, found, columns);
    if (columns & column_bit(COLUMN_GYROSCOPIC))
        report_gyroscopic(context, body, found[COLUMN_GYROSCOPIC]);
    if ((columns >> COLUMN_MOMENTS & 3) &&
        (estimate_excludes_zero(found[COLUMN_MOMENTS], tolerance) ||
         estimate_excludes_zero(found[COLUMN_MOMENTS + 1], tolerance)))
        report_moments(context, body, &found[COLUMN_MOMENTS]);
    for (size_t i = 0; i < audited->terms.count; i++) {
        int column = COLUMN_TERMS + (int)i;
        struct term term = audited->terms.items[i];
        if ((columns & column_bit(column)) && term_is_faulty(context, term, found[column]) &&
            claim(reported, term))
            report_term(context, body, term, found[column]);
    }
}

void extras_report_hold(struct audit_context *context, struct extras_reported *reported,
                        uint32_t body)
{
    const struct hold *hold = &context->bodies[body].hold;
    const struct anomaly *excess = &hold->excess;
    struct term term = hold->term;
    if (excess->count < 5 || 2 * excess->count <= hold->samples || !claim(reported, term))
        return;
    bool is_contact = term.kind == TERM_FRICTION;
    struct finding *finding = audit_context_raise(
        context, is_contact ? FINDING_CONTACT_MISMATCH : FINDING_UNDECLARED_FORCE, excess->frame,
        is_contact ? SOURCE_FRICTION : NO_INDEX, body);
    if (!finding)
        return;
    const char *name = audit_context_body_name(context, body);
    if (term.kind == TERM_SOURCE) {
        finding->measured[0] = (struct figure){"force", excess->found};
        FINDING_SAY(finding->message,
                    "From t = %.6g s, \"%s\" stays on a surface that its declared forces would "
                    "lift it from, "
                    "as if held down with %.3g N.",
                    context->time[excess->frame], name, excess->found);
        FINDING_SAY(
            finding->fix,
            "Look for a declared force that does not act, or a body that is asleep or too heavy.");
        return;
    }
    finding->measured[0] = (struct figure){"friction", excess->found};
    finding->measured[1] = (struct figure){"declared_friction", excess->wanted};
    finding->measured[2] = (struct figure){"friction_low", excess->found};
    if (is_contact)
        finding_name(&finding->bodies,
                     collider_at(context, collider_at(context, term.index)->body == body
                                              ? term.other
                                              : term.index)
                         ->body);
    FINDING_SAY(
        finding->message,
        "From t = %.6g s, \"%s\" sticks where the scene has it slip. That takes a static friction "
        "of at least %.3g %s, and the scene declares %.3g. A force that does not act would look "
        "the same.",
        context->time[excess->frame], name, excess->found,
        is_contact ? "at its contact" : "in its joint", excess->wanted);
}
