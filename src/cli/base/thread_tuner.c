#include "cli/base/thread_tuner.h"

static const double trial_seconds = 0.03;
/* Each win doubles the spell between two trials, so many times. */
enum { MOST_DOUBLINGS = 7 };

bool governor_advise(struct governor *governor, double seconds)
{
    governor->seconds += seconds;
    governor->ticks++;
    if (governor->seconds < trial_seconds * (governor->on_trial ? 1 : 1 << governor->wins))
        return governor->alone;

    double pace = governor->seconds / governor->ticks;
    bool upset = governor->on_trial && pace < 0.9 * governor->settled_pace;
    if (governor->on_trial)
        governor->wins = upset ? 0 : governor->wins + (governor->wins < MOST_DOUBLINGS);
    governor->alone ^= !upset;
    governor->on_trial = !governor->on_trial;
    governor->settled_pace = pace;
    governor->seconds = governor->ticks = 0;
    return governor->alone;
}
