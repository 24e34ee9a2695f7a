/* Every form of measurement, on a ball that is thrown at (3, 10) under a gravity of 10. */
#include "support.h"

#define THROW                                                                                      \
    "world: {gravity: [0, -10, 0], dt: 0.01, duration: 3}\nbodies: [{name: ball, mass: 1, "        \
    "velocity: [3, 10, 0]}]\n"

static const struct {
    const char *measurement;
    double wanted;
} geometries[] = {
    {"ball.position.x", 9},
    {"{value: ball.position.x, at: 1.004}", 3},
    {"{value: t, when: ball.position.x > 1}", 1.0 / 3},
    {"{value: ball.position.x, when: ball.position.y <= 0}", 6},
    {"{value: ball.position.y, over: max}", 5},
    {"{value: ball.position.y, over: min, to: 2.5}", -6.25},
    {"{value: ball.position.x, over: mean, from: 1, to: 2}", 4.5},
    {"ball.velocity.y - initial(ball.velocity.y)", -30},
    {"work(gravity)", 150},
    {"{value: t, when: ball.position.y > 6}", NAN},
    {"{value: t, at: 4}", NAN},
};

TEST_ROWS(a_metric_gives_the_closed_form, COUNT_OF(geometries))
{
    double got =
        simulate(THROW "metrics: {m: %s}", geometries[row].measurement)->readings.metrics[0].value;
    if (isnan(geometries[row].wanted))
        ck_assert(isnan(got));
    else
        assert_near(got, geometries[row].wanted, 1e-10);
}

TEST(a_series_is_sampled_in_its_window)
{
    const struct metric_reading *reading =
        simulate(THROW "metrics: {m: {value: ball.position.x, every: 0.5, from: 1}}")
            ->readings.metrics;
    ck_assert_uint_eq(reading->count, 5);
    for (int i = 0; i < 5; i++)
        assert_near(reading->samples[i], 3 + 1.5 * i, 1e-12);
}

static const struct {
    const char *expectation;
    bool passes;
} verdicts[] = {
    {"value: ball.position.x, equals: 9.05, within: 0.1", true},
    {"value: ball.position.x, equals: 9.2, within: 0.1", false},
    {"value: ball.position.x, above: 8, below: 10", true},
    {"value: ball.position.x, above: 10", false},
    {"value: ball.position.y, every: 0.5, below: 4", false},
    {"value: t, when: ball.position.y > 6, below: 100", false},
    {"findings: none", true},
};

TEST_ROWS(an_expectation_passes_only_if_it_holds, COUNT_OF(verdicts))
{
    ck_assert(run_has_failed(&simulate(THROW "expect: [{%s}]", verdicts[row].expectation)->readings,
                             SEVERITY_ERROR) != verdicts[row].passes);
}

TEST(stop_when_ends_the_run_once_it_has_held)
{
    const struct world *world = simulate(THROW "stop_when: ball.position.x > 3.01");
    ck_assert(world->stop == STOP_CONDITION && world->state->tick == 101);
    ck_assert_int_eq(
        simulate(THROW "stop_when: {when: ball.position.x > 3.01, for: 0.5}")->state->tick, 151);
    ck_assert(simulate(THROW "stop_when: {when: ball.position.y > 4.9, for: 0.5}")->stop ==
              STOP_END);
}
