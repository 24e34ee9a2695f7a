/* What the diagnostics make of the solver's report. */
#include "sim/diagnose/detectors.h"
#include "sim/world/step.h"
#include "support.h"
#include "tape.h"

#define RESTING                                                                                    \
    "world: {ticks: 100, solver: {substeps: 3}}\n"                                                 \
    "bodies: [{shape: {type: plane}},\n"                                                           \
    "         {shape: {type: box, size: [1, 1, 1]}, position: [0, 0.5, 0]}]"

static struct world *at_a_steady_state(const struct scene *scene)
{
    struct world *world = start_on(scene, machine_detect(1));
    while (world->state->tick < 10)
        ck_assert(world_step(world));
    ck_assert(world->stepper->steady_state.reached);
    return world;
}

/* No scene is sure to come to rest unconverged, so the report of tick 10 is made to say so. */
TEST(a_standstill_repeats_its_report_in_each_tick_and_across_a_snapshot)
{
    const struct scene *scene = load(RESTING);
    struct world *world = at_a_steady_state(scene), *restored = start_on(scene, machine_detect(1));
    struct solver_report *report = &world->stepper->constraints.report;
    report->worst = report->unconverged = (struct solver_error){0.25, {1, 0}};
    report->any_unconverged = true;
    ck_assert(tape_carry(world, restored));

    const struct finding *finding = finding_of(finish(restored), FINDING_SOLVER_UNCONVERGED);
    ck_assert_int_eq(finding->tick, 11);
    ck_assert_str_eq(finding->measured[3].name, "ticks");
    assert_near(finding->measured[3].value, 90, 0);
    assert_near(restored->diagnosis.solver.error.share, 0.25, 0);
    ck_assert_int_eq(restored->stepper->constraints.report.substeps, 3);
}

/* The body has 100 J, of which the default tolerance is 1 J. Twice what is stored is allowed. */
static const struct {
    double residual, stored; /* J */
    bool drifts;
} balances[] = {{-5, 0, true}, {-5, 2.25, false}, {-5, 50, false}, {-5, 1.75, true}, {5, 50, true}};

TEST_ROWS(energy_stored_in_overlaps_explains_a_deficit_but_no_gain, COUNT_OF(balances))
{
    struct world *world =
        start("world: {gravity: [0, 0, 0]}\nbodies: [{mass: 2, velocity: [10, 0, 0]}]");
    ck_assert(world_step(world));
    world->state->totals.residual = balances[row].residual;
    world->stepper->constraints.report.stored = balances[row].stored;
    detect_drift(&world->diagnosis);
    ck_assert_uint_eq(world->diagnosis.findings[FINDING_ENERGY_DRIFT].count, balances[row].drifts);
}
