/* On a model of a machine, with no clock. */
#include "cli/base/thread_tuner.h"

#include "support.h"

/* The mean time of a tick, when a tick on one thread takes 1 ms. */
static double mean_tick_seconds(struct thread_tuner *tuner, double threaded_seconds)
{
    const int ticks = 20000;
    double total = 0;
    for (int tick = 0; tick < ticks; tick++) {
        double seconds = tuner->serial ? 1e-3 : threaded_seconds;
        thread_tuner_update(tuner, seconds);
        total += seconds;
    }
    return total / ticks;
}

TEST(the_tuner_follows_the_faster_choice_as_the_load_changes)
{
    struct thread_tuner tuner = {0};
    assert_near(mean_tick_seconds(&tuner, 0.5e-3), 0.5e-3, 0.05e-3);
    /* A change costs at most two of the longest intervals, of 3.84 s: the first mixes loads. */
    assert_near(mean_tick_seconds(&tuner, 20e-3), 1e-3, 2 * 3.84 / 20000);
    assert_near(mean_tick_seconds(&tuner, 0.5e-3), 0.5e-3, 0.15e-3);
}
