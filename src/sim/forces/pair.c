#include "sim/forces/pair.h"

#include <assert.h>

/* With f the force on a, d the line and u its velocity, f = T d / |d|. A small rotation t of a body
 * moves its point by -[r] t, and changes that point's velocity by -[w][r] t. */
void line_differentiate(const struct line_of_action *line, double tension, double by_length,
                        double by_speed, struct jacobian *jacobian)
{
    assert(line->body[0] != NO_INDEX);
    dvec3 n = line->direction, f = vec_scale(n, tension);
    dmat3 by_u = mat_scale(mat_outer(n, n), by_speed);
    dmat3 by_d = mat_scalar(by_length);
    if (line->length > 0)
        by_d = mat_add_scaled(mat_along_across(n, by_length, tension / line->length),
                              mat_outer(n, vec_reject(line->velocity, n)), by_speed / line->length);

    int ends = line->body[1] == NO_INDEX ? 1 : 2;
    for (int to = 0; to < ends; to++) {
        for (int from = 0; from < ends; from++) {
            uint32_t row = line->body[to], column = line->body[from];
            double sign = to == from ? -1 : 1;
            dmat3 by_x = mat_scale(by_d, sign), by_v = mat_scale(by_u, sign);
            jacobian_add(jacobian, linear_node(row), linear_node(column), by_x, by_v);
            if (vec_is_zero(line->arm[to]) && vec_is_zero(line->arm[from]))
                continue;

            dmat3 lever = mat_cross(line->arm[to]), swing = mat_cross(vec_negate(line->arm[from]));
            dmat3 spin = mat_cross(jacobian->view->bodies->angular_velocity[column]);
            dmat3 by_rotation = mat_mul(mat_add(by_x, mat_mul(by_v, spin)), swing);
            dmat3 by_spin = mat_mul(by_v, swing);
            dmat3 torque_by_rotation = mat_mul(lever, by_rotation);
            if (to == from)
                torque_by_rotation =
                    mat_add_scaled(torque_by_rotation, mat_mul(mat_cross(f), lever), to ? -1 : 1);
            jacobian_add(jacobian, linear_node(row), angular_node(column), by_rotation, by_spin);
            jacobian_add(jacobian, angular_node(row), linear_node(column), mat_mul(lever, by_x),
                         mat_mul(lever, by_v));
            jacobian_add(jacobian, angular_node(row), angular_node(column), torque_by_rotation,
                         mat_mul(lever, by_spin));
        }
    }
}

double pair_start_length(const struct pair *pair, const struct model *model)
{
    dvec3 far = pair->b == NO_INDEX ? pair->point_b
                                    : body_start_point(model_body(model, pair->b), pair->point_b);
    return vec_length(vec_sub(far, body_start_point(model_body(model, pair->a), pair->point_a)));
}

static bool prepare(void *entry, struct setup *setup)
{
    struct pair *pair = entry;

    if (pair->a == pair->b)
        return setup_fail(setup, "b",
                          "both ends are \"%s\"; leave \"b\" out to tie it to the world",
                          model_body(setup->model, pair->a)->name);
    pair->force.max_loads = 4;
    return true;
}

static const struct key end_keys[] = {
    {KEY(KEY_BODY, struct pair, a), .required = true, .help = "One end"},
    {KEY(KEY_BODY, struct pair, b), .absent = "the world", .help = "The other end"},
    {0},
};

const struct key_table pair_table = {.keys = end_keys, .base = &force_table, .prepare = prepare};

static const struct key point_keys[] = {
    {KEY(KEY_VECTOR, struct pair, point_a), .unit = "m", .help = "Where it holds a, in a's frame"},
    {KEY(KEY_VECTOR, struct pair, point_b), .unit = "m",
     .help = "Where it holds b, in b's frame; without b, a place in the world"},
    {0},
};

const struct key_table pair_points_table = {.keys = point_keys, .base = &pair_table};
