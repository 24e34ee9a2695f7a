/* With J the links' rows, scaled to unit length, y = (I + w J^T J)^-1 u tends to the projection of
 * u as w grows, and w J y to the least reactions that remove the rest. The matrix is as sparse as
 * the group, and redundant rows do no harm. */
#include "sim/audit/forces/projection.h"

#include <string.h>

static const double stiffness = 1e9;   /* w */
static const double negligible = 1e-5; /* of a column: what the projection leaves of a reaction */
static const double budget = 400;      /* products of blocks for each body, in a factorisation */

/* Larger groups have one damping and one friction for all their joints, and their masses are taken
 * to be as declared. */
enum { MAX_SMALL_GROUP = 6, MAX_ITERATIONS = 12 };

struct job {
    struct group *group;
    struct audit_context *context;
    struct links *links;
    bool has_friction; /* declared, and in proportion to a normal force */
};

static const struct dynamics *dynamics_of(const struct job *job, size_t node)
{
    return &job->context->model->dynamics[job->group->members.items[node].body];
}

static struct six six_of(const struct job *job, size_t node, dvec3 linear, dvec3 angular)
{
    double root = sqrt(body_solver_mass(dynamics_of(job, node)));
    linear = vec_scale(linear, root);
    angular =
        vec_scale(angular, job->group->members.items[node].is_fitted[CHANNEL_ANGULAR] ? root : 0);
    return (struct six){{linear.x, linear.y, linear.z, angular.x, angular.y, angular.z}};
}

static dvec3 part_of(const struct job *job, size_t node, const struct six *six, int channel)
{
    const double *at = &six->at[channel == CHANNEL_ANGULAR ? 3 : 0];
    return vec_scale(vec(at[0], at[1], at[2]), 1 / sqrt(body_solver_mass(dynamics_of(job, node))));
}

static struct six bond_load(const struct job *job, const struct bond *bond, int end,
                            struct spatial load)
{
    uint32_t node = bond->nodes[end];
    if (node == NO_INDEX)
        return (struct six){{0}};
    if (end == 1) {
        load.angular = vec_add(load.angular, vec_cross(bond->link->apart, load.linear));
        load = spatial_scale(load, -1);
    }
    const struct dynamics *dynamics = dynamics_of(job, node);
    return six_of(job, node, load_per_mass(dynamics, CHANNEL_LINEAR, load),
                  load_per_mass(dynamics, CHANNEL_ANGULAR, load));
}

static void add_bond_load(const struct job *job, const struct bond *bond, struct spatial load,
                          struct six *sums)
{
    for (int end = 0; end < 2; end++) {
        struct six part = bond_load(job, bond, end, load);
        if (bond->nodes[end] != NO_INDEX)
            six_add_scaled(&sums[bond->nodes[end]], &part, 1);
    }
}

static void scale_rows(const struct job *job, struct bond *bond)
{
    for (int i = 0; i < bond->link->row_count; i++) {
        struct outer_term *row = &bond->rows[i];
        struct spatial load = bond->link->rows[i];
        double square = 0, whole = 0;
        for (int end = 0; end < 2; end++) {
            row->part[end] = bond_load(job, bond, end, load);
            square += six_dot(&row->part[end], &row->part[end]);
            if (bond->nodes[end] != NO_INDEX)
                whole +=
                    spatial_dot(load, load) / body_solver_mass(dynamics_of(job, bond->nodes[end]));
        }
        /* What locks leave of a row along a locked axis is rounding. */
        row->weight = square > 1e-12 * whole ? stiffness / square : 0;
    }
}

static bool factorise(struct job *job)
{
    struct group *group = job->group;
    struct arena *arena = &job->context->arena;
    size_t count = group->members.count;
    group->matrix.arena = arena;
    bool ready = ARRAY_RESIZE(arena, group->given, count) &&
                 ARRAY_RESIZE(arena, group->solved, count) &&
                 cholesky_begin(&group->matrix, (uint32_t)count);
    ARRAY_EACH(const struct bond, bond, group->bonds)
        if (bond->nodes[0] != NO_INDEX && bond->nodes[1] != NO_INDEX)
            ready = ready && cholesky_connect(&group->matrix, bond->nodes[0], bond->nodes[1]);
    if (!ready || !cholesky_analyse(&group->matrix, budget * (double)count) ||
        !cholesky_set_identity(&group->matrix))
        return false;
    ARRAY_EACH(struct bond, bond, group->bonds) {
        scale_rows(job, bond);
        cholesky_add_outers(&group->matrix, bond->nodes, bond->rows, bond->link->row_count);
        for (int i = 0; i < bond->link->resistance_count; i++)
            job->has_friction |=
                bond->link->normal_rows > 0 && bond->link->resistances[i].declared > 0;
    }
    cholesky_factor(&group->matrix);
    return true;
}

static double reaction_along(const struct group *group, const struct bond *bond, int row)
{
    double sum = 0;
    for (int end = 0; end < 2; end++)
        if (bond->nodes[end] != NO_INDEX)
            sum += six_dot(&bond->rows[row].part[end], &group->solved.items[bond->nodes[end]]);
    return bond->rows[row].weight * sum;
}

static struct spatial declared_resistance(const struct link *link)
{
    struct spatial sum = {0};
    for (int i = 0; i < link->resistance_count; i++)
        sum = spatial_add_scaled(sum, link->resistances[i].load, link->resistances[i].declared);
    return sum;
}

/* From `given` to `solved`. Sliding friction is taken off first, and it is in proportion to the
 * normal forces, which it may change. So the whole is linear in `given`, and found by iteration. */
static bool project(const struct job *job)
{
    struct group *group = job->group;
    ARRAY_EACH(struct bond, bond, group->bonds)
        bond->normal_force = 0;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        memcpy(group->solved.items, group->given.items, group->given.count * sizeof(struct six));
        ARRAY_EACH(const struct bond, bond, group->bonds)
            if (bond->normal_force != 0)
                add_bond_load(job, bond,
                              spatial_scale(declared_resistance(bond->link), -bond->normal_force),
                              group->solved.items);
        cholesky_solve(&group->matrix, group->solved.items);
        double change = 0, size = 0;
        ARRAY_EACH(struct bond, bond, group->bonds) {
            double force = 0;
            for (int i = 0; bond->link->resistance_count > 0 && i < bond->link->normal_rows; i++)
                force += reaction_along(group, bond, i);
            change += fabs(force - bond->normal_force);
            size += fabs(force);
            bond->normal_force = force;
        }
        if (!job->has_friction || change <= 1e-3 * size + 1e-12)
            return true;
    }
    return false;
}

/* Returns the square of its length. */
static double load_column(const struct job *job, int column)
{
    struct group *group = job->group;
    double square = 0;
    for (size_t node = 0; node < group->members.count; node++) {
        const struct equation *rows = group->members.items[node].rows;
        struct six *given = &group->given.items[node];
        *given = six_of(job, node, rows[CHANNEL_LINEAR].columns[column],
                        rows[CHANNEL_ANGULAR].columns[column]);
        square += six_dot(given, given);
    }
    return square;
}

static void store_column(const struct job *job, int column, const struct six *values, double square)
{
    struct group *group = job->group;
    double least = scalar_square(negligible) * square / (double)group->members.count;
    for (size_t node = 0; node < group->members.count; node++) {
        for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
            dvec3 part = part_of(job, node, &values[node], channel);
            bool is_left =
                vec_length_squared(part) * body_solver_mass(dynamics_of(job, node)) > least;
            group->members.items[node].rows[channel].columns[column] = is_left ? part : vec_zero();
        }
    }
}

static void add_to_column(const struct job *job, const struct bond *bond, int column,
                          struct spatial load)
{
    for (int end = 0; end < 2 && column >= 0; end++) {
        uint32_t node = bond->nodes[end];
        struct six part = bond_load(job, bond, end, load);
        for (int channel = 0; node != NO_INDEX && channel < CHANNEL_COUNT; channel++) {
            struct equation *row = &job->group->members.items[node].rows[channel];
            equation_widen(row, column + 1);
            row->columns[column] =
                vec_add(row->columns[column], part_of(job, node, &part, channel));
        }
    }
}

static void add_resistance_columns(const struct job *job)
{
    struct group *group = job->group;
    ARRAY_EACH(const struct bond, bond, group->bonds) {
        bool is_contact = bond->link->normal_rows > 0;
        for (int i = 0; i < bond->link->resistance_count; i++) {
            const struct resistance *resistance = &bond->link->resistances[i];
            struct term term = resistance->term;
            if (!is_contact && group->members.count > MAX_SMALL_GROUP)
                term.index = NO_INDEX;
            add_to_column(job, bond, term_list_column(&group->terms, term),
                          spatial_scale(resistance->load, is_contact ? bond->support : 1));
        }
    }
}

/* The mass of a lone body shows in its gains. The shape of its inertia is fitted in flight. */
static void add_mass_columns(struct group *group)
{
    ARRAY_EACH(struct member, member, group->members) {
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            for (int axis = 0; axis < 2; axis++)
                member->rows[channel].columns[COLUMN_MOMENTS + axis] = vec_zero();
        if (group->members.count > MAX_SMALL_GROUP)
            continue;
        struct equation *turning = &member->rows[CHANNEL_ANGULAR];
        int column = term_list_column(&group->terms, (struct term){TERM_INERTIA, member->body});
        equation_widen(turning, column + 1);
        if (column >= 0)
            turning->columns[column] = vec_negate(member->observed[CHANNEL_ANGULAR]);
        column = group->members.count > 1
                     ? term_list_column(&group->terms, (struct term){TERM_MASS, member->body})
                     : -1;
        for (int channel = 0; column >= 0 && channel < CHANNEL_COUNT; channel++) {
            equation_widen(&member->rows[channel], column + 1);
            member->rows[channel].columns[column] =
                vec_sub(member->weight[channel], member->observed[channel]);
        }
    }
}

static bool project_excess(const struct job *job)
{
    struct group *group = job->group;
    ARRAY_EACH(const struct bond, bond, group->bonds)
        if (bond->link->normal_rows == 0)
            add_to_column(job, bond, COLUMN_EXCESS,
                          spatial_scale(spatial_add_scaled(declared_resistance(bond->link),
                                                           bond->link->known_load, 1),
                                        -1));
    load_column(job, COLUMN_EXCESS);
    if (!project(job))
        return false;
    store_column(job, COLUMN_EXCESS, group->solved.items, 0);
    ARRAY_EACH(struct bond, bond, group->bonds) {
        bond->support = 0;
        for (int i = 0; i < bond->link->row_count; i++) {
            bond->reactions[i] = reaction_along(group, bond, i);
            bond->support += i < bond->link->normal_rows ? bond->reactions[i] : 0;
        }
    }
    return true;
}

/* The size of a load or an acceleration, less what rounding may have added to a likely one. */
static double without_noise(double size, double gross, double noise)
{
    return scalar_max(size - noise, scalar_min(size, 2 * gross));
}

/* The rows are those of one instant, while the reactions act over two intervals and an engine may
 * take them at either end of its step. Returns a bound on what so acts outside the rows, as a load
 * over the root of a mass. */
static double bond_error(const struct job *job, const struct bond *bond,
                         struct equation_bounds total)
{
    const struct link *link = bond->link;
    struct stencil stencil = job->links->stencil;
    double lag = link->turn_rate * stencil.step,
           bend = scalar_square(link->turn_rate * stencil.mean);
    dvec3 force = vec_zero();
    for (int i = 0; i < link->row_count; i++)
        force = vec_add_scaled(force, link->rows[i].linear, bond->reactions[i]);
    double square = 0;
    for (int end = 0; end < 2; end++) {
        uint32_t node = bond->nodes[end];
        if (node == NO_INDEX)
            continue;
        double root = sqrt(body_solver_mass(dynamics_of(job, node)));
        const struct member *member = &job->group->members.items[node];
        const struct equation_bounds *own = &member->rows[CHANNEL_LINEAR].bounds;
        double acceleration =
            without_noise(vec_length(member->observed[CHANNEL_LINEAR]), own->gross, own->noise);
        double error = without_noise(vec_length(force), total.gross, total.noise) / root *
                           (0.1 * lag + bend / 4 + link->doubt + 1e-4) +
                       acceleration * root * (0.6 * lag + bend / 4);
        for (int i = 0; i < link->resistance_count; i++) {
            const struct resistance *resistance = &link->resistances[i];
            struct six load = bond_load(job, bond, end, resistance->load);
            double torque = root * vec_length(part_of(job, node, &load, CHANNEL_ANGULAR));
            double size = root * vec_length(part_of(job, node, &load, CHANNEL_LINEAR)) +
                          torque * job->group->members.items[node].freedom[CHANNEL_ANGULAR];
            size *= link->normal_rows > 0
                        ? without_noise(fabs(bond->support), total.gross, total.noise)
                        : 1;
            error += resistance->doubt * resistance->declared * size;
        }
        square += error * error;
    }
    return sqrt(square);
}

static void add_squares(struct equation_bounds *sum, struct equation_bounds bounds, double mass)
{
    sum->gross += mass * scalar_square(bounds.gross);
    sum->error += mass * scalar_square(bounds.error);
    sum->noise += mass * scalar_square(bounds.noise);
    sum->spin_noise += mass * scalar_square(bounds.spin_noise);
    sum->gusts += mass * scalar_square(bounds.gusts);
}

/* The links pass each body's errors on to the others, so each takes the group's mean. */
static void share_bounds(const struct job *job)
{
    struct group *group = job->group;
    struct equation_bounds sum = {0};
    double mass = 0, of_links = 0;
    for (size_t node = 0; node < group->members.count; node++) {
        const struct member *member = &group->members.items[node];
        double own = body_solver_mass(dynamics_of(job, node));
        mass += own;
        add_squares(&sum, member->rows[CHANNEL_LINEAR].bounds, own);
        add_squares(&sum, member->rows[CHANNEL_ANGULAR].bounds,
                    own * scalar_square(member->freedom[CHANNEL_ANGULAR]));
    }
    struct equation_bounds total = {.gross = sqrt(sum.gross * mass),
                                    .noise = sqrt(sum.noise * mass)};
    ARRAY_EACH(const struct bond, bond, group->bonds)
        of_links += scalar_square(bond_error(job, bond, total));
    ARRAY_EACH(struct member, member, group->members) {
        for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
            struct equation_bounds *bounds = &member->rows[channel].bounds;
            bounds->gross = scalar_max(bounds->gross, sqrt(sum.gross / mass));
            bounds->error =
                scalar_max(bounds->error, sqrt(sum.error / mass)) + sqrt(of_links / mass);
            bounds->noise = scalar_max(bounds->noise, sqrt(sum.noise / mass));
            bounds->spin_noise = scalar_max(bounds->spin_noise, sqrt(sum.spin_noise / mass));
            bounds->gusts = scalar_max(bounds->gusts, sqrt(sum.gusts / mass));
        }
    }
}

/* Projects loads that favour no direction, to see how much of each channel the links leave. */
static void measure_freedom(const struct job *job)
{
    static const double loads[][BODY_DOFS] = {{0.9, 1.1, -0.8, 1.2, -0.7, 1},
                                              {-1.2, 0.7, 1, 0.8, 1.1, 0.9},
                                              {0.8, -1, -1.1, -0.9, 0.9, 1.2}};
    struct group *group = job->group;
    ARRAY_EACH(struct member, member, group->members)
        member->freedom[CHANNEL_LINEAR] = member->freedom[CHANNEL_ANGULAR] = 0;
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        const double *at = loads[i];
        for (size_t node = 0; node < group->members.count; node++) {
            const struct dynamics *dynamics = dynamics_of(job, node);
            group->solved.items[node] =
                six_of(job, node, vec_mul(vec(at[0], at[1], at[2]), free_axes(dynamics, false)),
                       vec_mul(vec(at[3], at[4], at[5]), free_axes(dynamics, true)));
        }
        cholesky_solve(&group->matrix, group->solved.items);
        for (size_t node = 0; node < group->members.count; node++) {
            double *freedom = group->members.items[node].freedom;
            for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
                double left = vec_length(part_of(job, node, &group->solved.items[node], channel));
                if (left > 0.02)
                    freedom[channel] = scalar_clamp(left, freedom[channel], 1);
            }
        }
    }
}

/* Where the links form loops, the normal forces are not known one by one, and so neither is sliding
 * friction. It is enough to know their sum under a lone body on a level. */
static void drop_unknown_friction(struct group *group)
{
    bool is_level = group->members.count == 1;
    ARRAY_EACH(const struct bond, bond, group->bonds) {
        const struct link *link = bond->link, *first = group->bonds.items[0].link;
        is_level = is_level && vec_dot(link->normal, first->normal) > 0.9999 &&
                   link->resistance_count == first->resistance_count &&
                   link->static_friction == first->static_friction;
    }
    if (is_level || group_is_determinate(group))
        return;
    ARRAY_EACH(struct bond, bond, group->bonds) {
        struct link *link = bond->link;
        if (link->normal_rows == 0)
            continue;
        for (int i = 0; i < link->resistance_count; i++) {
            if (link->resistances[i].term.kind == TERM_FRICTION && link->static_friction > 0)
                link_add_grip(link);
            for (int axis = 0; link->resistances[i].term.kind == TERM_ROLLING_FRICTION && axis < 2;
                 axis++) {
                dvec3 across = vec_perpendicular(link->normal);
                link_add_row(link, (struct spatial){
                                       .angular = axis ? vec_cross(link->normal, across) : across});
            }
        }
        link->resistance_count = 0;
    }
}

bool group_project(struct group *group, struct audit_context *context, struct links *links)
{
    struct job job = {group, context, links};
    drop_unknown_friction(group);
    if (!factorise(&job) || !project_excess(&job))
        return false;
    measure_freedom(&job);
    share_bounds(&job);
    bool is_free = false;
    ARRAY_EACH(const struct member, member, group->members)
        is_free |= member->freedom[CHANNEL_LINEAR] + member->freedom[CHANNEL_ANGULAR] > 0;
    if (is_free) {
        add_resistance_columns(&job);
        add_mass_columns(group);
    }
    int width = COLUMN_TERMS + group->terms.count;
    ARRAY_EACH(struct member, member, group->members)
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            equation_widen(&member->rows[channel], width);
    for (int column = COLUMN_EXCESS + 1; is_free && column < width; column++) {
        double square = load_column(&job, column);
        if (square == 0)
            continue;
        project(&job);
        store_column(&job, column, group->solved.items, square);
    }
    ARRAY_EACH(struct member, member, group->members) {
        bool moves = member->freedom[CHANNEL_LINEAR] + member->freedom[CHANNEL_ANGULAR] > 0;
        for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
            member->is_checked[channel] &= moves;
            member->is_fitted[channel] &= member->freedom[channel] > 0;
        }
    }
    return true;
}
