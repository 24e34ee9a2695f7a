#include "sim/nbody/pair_schedule.h"

/* A round robin, so that matches that follow each other share no player. In round r, those whose
 * numbers sum to 2r meet, modulo an odd count; player r is left over, and meets itself. */
void pair_schedule_play(struct pair_schedule schedule, int threads)
{
    size_t odd = schedule.players | 1;
#pragma omp parallel num_threads(threads)
#pragma omp single
    for (size_t round = 0; round < odd; round++) {
        for (size_t apart = odd / 2 + 1; apart-- > 0;) {
            size_t one = (round + apart) % odd, other = (round + odd - apart) % odd;
            if (one >= schedule.players || other >= schedule.players)
                continue;
#pragma omp task depend(inout : schedule.seats[one], schedule.seats[other])
            schedule.match(schedule.context, one, other);
        }
    }
}
