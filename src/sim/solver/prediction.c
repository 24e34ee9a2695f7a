/* Predicting the poses at the end of a direct step, about which its rows are linearised. */
#include <assert.h>

#include "sim/solver/position_stage.h"

static inline void predict(struct prediction *prediction, struct spatial velocity, double h)
{
    dvec3 turn = vec_scale(velocity.angular, h);
    vec_store(&prediction->velocity.linear, velocity.linear);
    vec_store(&prediction->velocity.angular, velocity.angular);
    vec_store(&prediction->displacement.shift, vec_scale(velocity.linear, h));
    vec_store(&prediction->displacement.turn, turn);
    prediction->displacement.angle = vec_length(turn);
    prediction->displacement.slack = 0;
    prediction->has_orientation = false;
}

double prediction_update(struct position_stage *stage)
{
    const struct system *system = &stage->island->system;
    double change = 0;
    for (size_t node = 0; node < system->bodies.count; node++) {
        const struct solver_body *body = &system->bodies.items[node];
        struct prediction *prediction = &stage->workspace->predictions.items[node];
        struct spatial velocity = solver_body_velocity(body);
        change =
            scalar_max(change, body_speed(body->dynamics,
                                          spatial_add_scaled(velocity, prediction->velocity, -1)));
        predict(prediction, velocity, stage->h);
    }
    return change;
}

const struct prediction *prediction_with_orientation(const struct position_stage *stage,
                                                     uint32_t node)
{
    const struct solver_island *island = stage->island;
    struct prediction *prediction = &stage->workspace->predictions.items[node];
    if (prediction->has_orientation)
        return prediction;
    prediction->has_orientation = true;
    prediction->spin = prediction->velocity.angular;
    if (island_is_anchor(island, node)) {
        prediction->orientation = island->anchors.items[node - island->body_count].orientation;
    } else {
        const struct island_body *body = &island->bodies.items[node];
        prediction->orientation = body->orientation;
        drift_rotation(body->dynamics, &prediction->orientation, &prediction->spin, stage->h);
    }
    return prediction;
}

void prediction_of_drive(const struct position_stage *stage, const struct island_joint *joint,
                         struct drive_end *ends)
{
    for (int i = 0; i < drive_end_count(joint); i++) {
        const struct prediction *end = prediction_with_orientation(stage, joint->drive_node[i]);
        ends[i] = (struct drive_end){end->displacement.shift, end->orientation, end->velocity};
    }
}

/* While the corrections change smoothly the next is
 * extrapolated, which saves a solve. A new torque can spin a small body far before its joint
 * reacts, and then the velocity from before the kick is the better guess. */
void prediction_begin(const struct position_stage *stage)
{
    assert(stage->workspace->predictions.count == stage->island->bodies.count);
    struct solver_island *island = stage->island;
    struct prediction *predictions = stage->workspace->predictions.items;
    for (uint32_t node = 0; node < island->body_count; node++) {
        struct solver_body *body = &island->system.bodies.items[node];
        struct body_cache *cache = island->bodies.items[node].cache;
        solver_body_apply_impulse(body);
        struct spatial velocity = solver_body_velocity(body),
                       trend = spatial_add_scaled(cache->correction, cache->earlier_correction, -1);
        bool smooth =
            2 * body_speed(body->dynamics, trend) < body_speed(body->dynamics, cache->correction);
        struct spatial expected = spatial_add_scaled(cache->correction, trend, 1);
        struct spatial guess = smooth ? spatial_add_scaled(velocity, expected, 1) : velocity;
        struct spatial base =
            spatial_scale(island->bodies.items[node].base, body->dynamics->time_scale);
        bool overshoots =
            vec_norm1(vec_sub(guess.angular, base.angular)) * stage->h > max_direct_turn;
        if (overshoots)
            predict(&predictions[node], base, stage->h);
        else
            predict(&predictions[node], guess, stage->h);
        cache->earlier_correction = cache->correction;
        cache->correction = spatial_scale(velocity, -1);
    }
    for (uint32_t node = island->body_count; node < island->bodies.count; node++)
        predict(&predictions[node], island_step_velocity(island, node), stage->h);
}

void prediction_store_corrections(const struct solver_island *island)
{
    ARRAY_EACH(const struct solver_body, body, island->system.bodies) {
        const struct island_body *owner = &island->bodies.items[body->owner];
        struct body_cache *cache = owner->cache;
        cache->correction = spatial_add_scaled(cache->correction, solver_body_velocity(body), 1);
        island_store_reaction(owner, body->change, island_stage_seconds(island));
    }
}
