#include "sim/expr/inspect.h"

#include "support.h"

static const struct {
    const char *text, *unit;
} units[] = {
    {"a.position.y - 1", "m"},
    {"distance(a, b)/t", "m/s"},
    {"a.mass*a.speed^2", "J"},
    {"sqrt(dot(a.velocity, b.velocity))", "m/s"},
    {"max(0, a.speed)/dt", "m/s^2"},
    {"sum_of(\"*\", it.mass)", "kg"},
    {"impulse(gravity).y/t", "N"},
    {"pivot.torque.z", "N m"},
    {"pivot.rate", "rad/s"},
    {"atan2(a.position.y, a.position.x)", "rad"},
    {"1/t", ""},
    {"energy.total/initial(energy.total)", ""},
    {"100*a.position.x", ""},
    {"a.speed + a.mass", ""},
    {"sqrt(a.mass)", ""},
};

TEST_ROWS(a_unit_follows_from_the_quantities_or_is_not_guessed, COUNT_OF(units))
{
    struct scene *scene =
        load("bodies: [{name: a, shape: {type: sphere, radius: 1}}, {name: b, mass: 1}]\n"
             "joints: [{name: pivot, type: hinge, a: a, anchor: [0, 0, 0], axis: [0, 0, 1]}]\n"
             "metrics: {it_is: '%s'}",
             units[row].text);
    const struct measurement *metric = scene->model.metrics.items[0];
    struct unit_text unit = expr_unit(metric->value.expr, &scene->model);
    ck_assert_str_eq(unit.text, units[row].unit);
}
