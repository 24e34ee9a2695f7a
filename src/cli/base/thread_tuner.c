#include "cli/base/thread_tuner.h"

#include <assert.h>

static const double probe_seconds = 0.03;
/* Each probe that loses doubles the interval until the next, up to this many times. */
enum { MAX_DOUBLINGS = 7 };

bool thread_tuner_update(struct thread_tuner *tuner, double seconds)
{
    assert(seconds >= 0);
    tuner->seconds += seconds;
    tuner->ticks++;
    if (tuner->seconds < probe_seconds * (tuner->probing ? 1 : 1 << tuner->doublings))
        return tuner->serial;

    double mean = tuner->seconds / tuner->ticks;
    bool probe_won = tuner->probing && mean < 0.9 * tuner->previous_mean;
    if (tuner->probing)
        tuner->doublings = probe_won ? 0 : tuner->doublings + (tuner->doublings < MAX_DOUBLINGS);
    tuner->serial ^= !probe_won;
    tuner->probing = !tuner->probing;
    tuner->previous_mean = mean;
    tuner->seconds = tuner->ticks = 0;
    return tuner->serial;
}
