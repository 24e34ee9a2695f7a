/* With its quirks, a run is the OHAO engine's (Qervas/ohao_engine at c19e0d4, on Jolt 5.5). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

static const char *const recordings[][3] = {
    {"one_sided_spring"},
    {"anchored_spring"},
    {"deadband"},
    {"earth_preset", "forces=[]", "presets=[earth]"},
    {"default_damping", "bodies.ball.linear_damping=0.01"},
    {"buoyant_stone", "bodies.stone.max_speed=500"},
};

/* The largest error, and the largest value, of the positions and then of the velocities. */
struct agreement {
    double error[2], scale[2];
    int rows;
};

static void compare_row(struct world *world, char *line, struct agreement *agreement)
{
    char *rest = NULL;
    double time = strtod(strtok_r(line, ",", &rest), NULL);
    uint32_t body = names_find(&world->model->body_names, strtok_r(NULL, ",", &rest));
    while (world->state->tick < settings_tick_at(&world->model->settings, time))
        ck_assert(world_step(world));
    struct kinematics spare;
    const struct kinematics *bodies =
        kinematics_read_back(world->model, &world->state->bodies, &spare, &world->stepper->scratch);
    for (int i = 0; i < 6; i++) {
        double recorded = strtod(strtok_r(NULL, ",", &rest), NULL);
        double ours = (i < 3 ? bodies->position : bodies->velocity)[body].at[i % 3];
        agreement->error[i / 3] = scalar_max(agreement->error[i / 3], fabs(ours - recorded));
        agreement->scale[i / 3] = scalar_max(agreement->scale[i / 3], fabs(recorded));
    }
    agreement->rows++;
}

TEST_ROWS(the_quirks_reproduce_the_real_engine, COUNT_OF(recordings))
{
    const char *const *recording = recordings[row];
    const char *assignments[] = {"quirks=ohao", "world.integrator=symplectic_euler", recording[1],
                                 recording[2]};
    char path[4096], line[512];
    format_into(path, sizeof path, "%s/tests/recordings/%s.yaml", SOURCE_ROOT, recording[0]);
    struct world *world = start_on(load_request((struct scene_request){path, NULL, assignments,
                                                                       recording[2]   ? 4
                                                                       : recording[1] ? 3
                                                                                      : 2}),
                                   machine_detect(1));

    format_into(path, sizeof path, "%s/tests/recordings/%s.csv", SOURCE_ROOT, recording[0]);
    FILE *file = fopen(path, "r");
    ck_assert(file && fgets(line, sizeof line, file));
    struct agreement agreement = {0};
    while (fgets(line, sizeof line, file))
        compare_row(world, line, &agreement);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_int_gt(agreement.rows, 30);
    assert_near(agreement.error[0] / agreement.scale[0], 0, 1e-5);
    assert_near(agreement.error[1] / agreement.scale[1], 0, 1e-5);
}
