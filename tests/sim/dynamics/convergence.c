/* The direct method is of second order through contact: measured against closed forms, with the
 * step control kept out by a coarse accuracy. */
#include "support.h"

static const struct world *run_case(const char *name, const char *assignments, double dt)
{
    char path[64];
    format_into(path, sizeof path, "tests/cases/accuracy/%s.yaml", name);
    const struct scene *scene =
        load_shipped(path, "world.solver.accuracy=0.1 world.dt=%.17g %s", dt, assignments);
    return finish(start_on(scene, machine_detect(1)));
}

/* The impact keeps the angular momentum about the new corner (Housner, 1963), and after it the
 * block's energy is constant. As heights over the half diagonal: */
static double housner_error(double dt)
{
    double slant = atan(0.1 / 0.4), kept = 1 - 1.5 * sin(slant) * sin(slant);
    double height = cos(slant) + kept * kept * (cos(slant / 2) - cos(slant));
    const struct world *world = run_case("rocking_block", "", dt);
    return value(world, "energy.total/(blk.mass*9.81)") / hypot(0.1, 0.4) - height;
}

/* On its orbit the ball is back at its first velocity after each period. */
static double plate_error(double dt)
{
    const struct world *world = run_case("vibrating_plate", "world.duration=0.2", dt);
    return value(world, "ball.velocity.y - initial(ball.velocity.y) - 9.81*(0.2 - t)");
}

/* The coin's axis goes round the vertical at a steady rate and slant. */
static double disk_error(double dt)
{
    double radius = 0.0375, half = radius / 12, c = cos(PI / 9), s = sin(PI / 9);
    double inertia = radius * radius / 4 + half * half / 3;
    double rate = sqrt(9.81 * (radius * c - half * s) / s / (inertia * c - radius * half / 2 * s));
    const struct world *world = run_case("euler_disk", "world.duration=0.2", dt);
    double phase = rate * value(world, "t");
    return hypot(value(world, "coin.axis_y.x") + s * cos(phase),
                 value(world, "coin.axis_y.z") - s * sin(phase));
}

static const struct {
    double (*error)(double dt);
    double dt;
} problems[] = {{housner_error, 1.0 / 100}, {plate_error, 1.0 / 1000}, {disk_error, 1.0 / 500}};

/* Where an impact falls in its step changes the error, so each level takes the mean of several. */
static double mean_error(int problem, double dt)
{
    enum { SAMPLES = 8 };
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++)
        sum += fabs(problems[problem].error(dt / (1 + 0.05 * i)));
    return sum / SAMPLES;
}

TEST_ROWS(the_error_falls_at_least_with_the_square_of_the_step, COUNT_OF(problems))
{
    double dt = problems[row].dt;
    ck_assert_double_gt(log(mean_error(row, dt) / mean_error(row, dt / 4)) / log(4), 1.8);
}
