#include "sim/model/placement.h"

#include "sim/model/model.h"

static bool prepare(void *entry, struct setup *setup)
{
    const struct placement *placement = entry;
    struct body *body = setup->model->bodies.items[placement->body];
    if (body->placement)
        return setup_fail(setup, "body", "\"%s\" is placed twice", body->name);
    body->placement = placement;
    return true;
}

const struct key_table placement_table = {
    .name = "initial_state",
    .summary =
        "Where one body starts. In place of a list of these, a scene may name a result file.",
    .example = "{body: ball, position: [0, 5, 0], velocity: [1, 0, 0]}",
    .size = sizeof(struct placement),
    .prepare = prepare,
    .keys =
        (const struct key[]){
            {KEY(KEY_BODY, struct placement, body), .required = true, .help = "Its name"},
            {KEY(KEY_VECTOR, struct placement, position), .unit = "m", .absent = "the body's own",
             .help = "Of the body's frame"},
            {KEY(KEY_ORIENTATION, struct placement, orientation), .absent = "the body's own",
             .help = "Of the body's frame"},
            {KEY(KEY_VECTOR, struct placement, velocity), .unit = "m/s", .absent = "the body's own",
             .help = "Of the centre of mass; a body that is not dynamic keeps its own"},
            {KEY(KEY_VECTOR, struct placement, angular_velocity), .axial = true, .unit = "rad/s",
             .absent = "the body's own", .help = "In the world's frame"},
            {0},
        },
};
