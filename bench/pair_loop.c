/* A yardstick for direct gravity: velocity Verlet over a scalar loop that takes each pair once. */
#include <stdlib.h>

#include "harness.h"
#include "stars.h"

struct nbody {
    struct stars stars;
};

static void accelerate(struct stars all)
{
    struct star *stars = all.items;
    for (size_t i = 0; i < all.count; i++)
        stars[i].acceleration = vec_zero();
    for (size_t i = 0; i < all.count; i++) {
        struct star star = stars[i];
        for (size_t j = i + 1; j < all.count; j++) {
            dvec3 apart = vec_sub(stars[j].position, star.position);
            double square = vec_length_squared(apart) + all.softening * all.softening;
            double scale = all.G / (square * sqrt(square));
            star.acceleration = vec_add_scaled(star.acceleration, apart, scale * stars[j].mass);
            stars[j].acceleration =
                vec_add_scaled(stars[j].acceleration, apart, -scale * star.mass);
        }
        stars[i] = star;
    }
}

static void kick_and_drift(struct stars stars, double kick, double drift)
{
    for (struct star *star = stars.items; star < stars.items + stars.count; star++) {
        star->velocity = vec_add_scaled(star->velocity, star->acceleration, kick);
        star->position = vec_add_scaled(star->position, star->velocity, drift);
    }
}

const char *nbody_create(struct stars *stars, struct nbody **nbody)
{
    if (stars->by_tree)
        return "this peer has no tree";
    *nbody = malloc(sizeof **nbody);
    if (!*nbody)
        return out_of_memory;
    (*nbody)->stars = *stars;
    accelerate(*stars);
    return NULL;
}

void nbody_step(struct nbody *nbody, int64_t ticks)
{
    struct stars stars = nbody->stars;
    for (int64_t tick = 0; tick < ticks; tick++) {
        kick_and_drift(stars, stars.dt / 2, stars.dt);
        accelerate(stars);
        kick_and_drift(stars, stars.dt / 2, 0);
    }
}

void nbody_free(struct nbody *nbody)
{
    free(nbody);
}
