/* On a model of a machine, with no clock. */
#include "cli/base/thread_tuner.h"

#include "support.h"

/* The mean time of a tick, when one takes 1 ms alone. */
static double pace_under(struct governor *governor, double together)
{
    const int ticks = 20000;
    double total = 0;
    for (int tick = 0; tick < ticks; tick++) {
        double seconds = governor->alone ? 1e-3 : together;
        governor_advise(governor, seconds);
        total += seconds;
    }
    return total / ticks;
}

TEST(the_governor_follows_the_faster_choice_as_the_load_changes)
{
    struct governor governor = {0};
    assert_near(pace_under(&governor, 0.5e-3), 0.5e-3, 0.05e-3);
    /* A change costs at most two of the longest spells, of 3.84 s: the first has a mixed pace. */
    assert_near(pace_under(&governor, 20e-3), 1e-3, 2 * 3.84 / 20000);
    assert_near(pace_under(&governor, 0.5e-3), 0.5e-3, 0.15e-3);
}
