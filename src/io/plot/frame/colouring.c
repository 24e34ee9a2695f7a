#include "io/plot/frame/colouring.h"

#include "io/plot/frame/draw_list.h"

bool colouring_begin(struct colouring *colouring, struct playback *playback, const char *text)
{
    struct problems *problems = playback->reader.problems;
    const struct expr *expr = playback_compile_for_bodies(playback, "--colour", text);
    if (!expr)
        return false;
    if (!expr_reads_it(expr))
        return problem_at(problems, NOWHERE,
                          "--colour \"%s\" is the same for every body; write `it` for the body, as "
                          "in it.speed",
                          text);
    if (expr_is_vector(expr))
        return problem_at(problems, NOWHERE,
                          "--colour takes a number, and \"%s\" is a vector; add .x, .y or .z, or "
                          "take its norm()",
                          text);
    *colouring = (struct colouring){
        text, expr, expr_unit(expr, playback->model), (struct axis_scale){INFINITY, -INFINITY},
        ARENA_NEW(&playback->reader.arena, struct colour, playback->model->body_count)};
    return colouring->colours || problem_of_memory(problems);
}

/* NaN for a body that takes no colour. */
static double value_of(const struct colouring *colouring, const struct playback *playback,
                       const bool *shown, uint32_t body)
{
    const struct model *model = playback->model;
    return shown[body] && (body >= model->rigid_count || body_moves(model, body))
               ? playback_evaluate_for(playback, colouring->expr, body).x
               : NAN;
}

void colouring_include(struct colouring *colouring, const struct playback *playback,
                       const bool *shown)
{
    for (uint32_t i = 0; i < playback->model->body_count; i++) {
        double value = value_of(colouring, playback, shown, i);
        if (scale_shows(&colouring->scale, value)) {
            colouring->scale.low = fmin(colouring->scale.low, value);
            colouring->scale.high = fmax(colouring->scale.high, value);
        }
    }
}

void colouring_finish(struct colouring *colouring, struct limits limits)
{
    colouring->scale = scale_limited(scale_padded(colouring->scale, 0), limits);
}

void colouring_update(struct colouring *colouring, const struct playback *playback,
                      const bool *shown)
{
    for (uint32_t i = 0; i < playback->model->body_count; i++) {
        double value = value_of(colouring, playback, shown, i);
        colouring->colours[i] =
            isnan(value) ? COLOUR_PAPER : palette_ramp(scale_share(&colouring->scale, value));
    }
}
