#include "sim/nbody/pair_schedule.h"

/* A round robin, so that matches that follow each other share no player. In round r, those whose
 * numbers sum to 2r meet, modulo an odd count; player r is left over, and meets itself. */
void tournament_play(struct tournament tournament, int threads)
{
    size_t odd = tournament.players | 1;
#pragma omp parallel num_threads(threads)
#pragma omp single
    for (size_t round = 0; round < odd; round++) {
        for (size_t apart = odd / 2 + 1; apart-- > 0;) {
            size_t one = (round + apart) % odd, other = (round + odd - apart) % odd;
            if (one >= tournament.players || other >= tournament.players)
                continue;
#pragma omp task depend(inout : tournament.seats[one], tournament.seats[other])
            tournament.match(tournament.context, one, other);
        }
    }
}
