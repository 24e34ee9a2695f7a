/* A stretch of time, and the place of a change of velocity within it. */
#ifndef OHAOSIM_SIM_INTERVAL_H
#define OHAOSIM_SIM_INTERVAL_H

/* The length is given apart from the ends, whose difference would round differently every tick. */
struct interval {
    double start, end, length; /* s */
};

static inline double interval_at(struct interval interval, double share)
{
    return share == 1 ? interval.end : interval.start + share * interval.length;
}

/* The stretch between two shares of an interval, which may run backward. */
static inline struct interval interval_part(struct interval interval, double from, double to)
{
    return (struct interval){interval_at(interval, from), interval_at(interval, to),
                             (to - from) * interval.length};
}

/* Where the ledger places a change, which always acts on the kicked velocity. */
enum kick_order { BEFORE_KICK, WITH_KICK, AFTER_KICK };

static inline double kick_share_to_come(enum kick_order order)
{
    return order == BEFORE_KICK ? 1 : order == WITH_KICK ? 0.5 : 0;
}

#endif
