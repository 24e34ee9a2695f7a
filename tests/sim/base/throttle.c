#include "sim/base/throttle.h"

#include "support.h"

enum { MICROSECOND = 1000, JOBS = 20000 };

/* How a machine treats a job of two threads. One thread takes 200 microseconds. */
static const struct {
    int64_t length, stall; /* in microseconds */
    int stall_every;       /* so many jobs */
    bool helped;
    double most; /* of the time that one thread takes */
} machines[] = {
    {100, 0, 1, true, 0.5},        /* idle */
    {100, 4000, 1000, true, 0.53}, /* idle but for a daemon */
    {100, 4000, 20, true, 1.05},   /* the worker shares its CPU */
    {100, 20000, 1, true, 1.05},   /* overloaded */
    {300, 0, 1, false, 1.05},      /* both threads on one CPU */
};

TEST_ROWS(threads_gain_on_an_idle_machine_and_lose_little_on_a_busy_one, COUNT_OF(machines))
{
    const int64_t alone = (int64_t)200 * MICROSECOND;
    struct throttle throttle = throttle_start(0);
    int64_t now = 0;
    for (int job = 0, launches = 0; job < JOBS; job++) {
        if (!throttle_allows(&throttle, now, false)) {
            now += alone;
            continue;
        }
        int64_t stalled =
            ++launches % machines[row].stall_every ? 0 : machines[row].stall * MICROSECOND;
        int64_t end = now + machines[row].length * MICROSECOND + stalled;
        throttle_book(&throttle, (struct launch_times){now, end, stalled, machines[row].helped});
        now = end;
    }
    ck_assert_double_le((double)now, machines[row].most * JOBS * (double)alone);
}

TEST(threads_return_within_seconds_of_an_hour_s_stop_and_teams_return_last)
{
    const int64_t second = 1000000000, hour = 3600 * second;
    struct throttle throttle = throttle_start(0);
    throttle_book(&throttle, (struct launch_times){0, hour, hour, true});
    int64_t now = hour;
    while (!throttle_allows(&throttle, now, false))
        now += second / 1000;
    ck_assert(now > hour + second && now < hour + 4 * second);
    ck_assert(!throttle_allows(&throttle, now, true));
    ck_assert(throttle_allows(&throttle, now + second / 10, true));
}
