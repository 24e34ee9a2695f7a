/* A soft body's particles as bodies of the model. */
#include <string.h>

#include "sim/model/model.h"

static double mass_of(const struct soft_body *soft, uint32_t particle)
{
    return soft->particle_masses ? soft->particle_masses[particle] : soft->mass / soft->count;
}

static dvec3 rest_center(const struct soft_body *soft)
{
    dvec3 center = vec_zero();
    for (uint32_t i = 0; i < soft->count; i++)
        center = vec_add_scaled(center, soft->particles[i].rest, mass_of(soft, i) / soft->mass);
    return center;
}

static struct body particle_body(const struct soft_body *soft, uint32_t index, dvec3 center)
{
    const struct soft_particle *particle = &soft->particles[index];
    struct body body = soft->body;
    dvec3 arm = quat_rotate(body.start_orientation, vec_sub(particle->rest, center));
    body.position = body.start_center = body_start_point(&soft->body, particle->rest);
    body.velocity = vec_add(body.velocity, vec_cross(body.angular_velocity, arm));
    body.orientation = body.start_orientation = quat_identity();
    body.angular_velocity = vec_zero();
    body.mass = body.solid.mass = mass_of(soft, index);
    body.enabled &= !particle->disabled;
    body.starts_pinned = particle->pinned;
    if (particle->pinned)
        body.velocity = vec_zero();
    return body;
}

static bool add_particles(struct model *model, const struct soft_body *soft)
{
    struct arena *arena = &model->arena;
    size_t name_size = strlen(soft->body.name) + sizeof "[9999999]";
    struct body *bodies = ARENA_NEW(arena, struct body, soft->count);
    char *names = arena_allocate(arena, soft->count, name_size);
    dvec3 center = rest_center(soft);
    for (uint32_t i = 0; !arena->failed && i < soft->count; i++) {
        char *name = names + i * name_size;
        format_into(name, name_size, "%s[%u]", soft->body.name, i);
        bodies[i] = particle_body(soft, i, center);
        bodies[i].name = name;
        model->owners[soft->first + i - model->rigid_count] = soft->index;
        if (!names_set(&model->body_names, arena, name, soft->first + i) ||
            !list_append(&model->bodies, arena, &bodies[i]))
            return false;
    }
    return !arena->failed;
}

bool soft_add_particles(struct model *model)
{
    model->owners = ARENA_NEW(&model->arena, uint32_t, model->particle_count);
    bool added = model->owners != NULL;
    for (uint32_t i = 0; added && i < model->soft_bodies.count; i++)
        added = add_particles(model, model_soft(model, i));
    return added;
}

const struct soft_body *soft_of_particle_name(const struct model *model, const char *name)
{
    const char *open = strrchr(name, '[');
    if (!open || open[strspn(open + 1, "-0123456789") + 1] != ']' || strchr(open, ']')[1])
        return NULL;
    uint32_t index = names_find_span(&model->soft_names, name, (size_t)(open - name));
    return index == NO_INDEX ? NULL : model_soft(model, index);
}

bool model_find_body(struct setup *setup, const char *name, uint32_t *body)
{
    const struct model *model = setup->model;
    *body = names_find(&model->body_names, name);
    if (*body != NO_INDEX)
        return true;
    const struct soft_body *soft = soft_of_particle_name(model, name);
    if (soft) {
        *body = soft->first;
        return soft->refused ||
               setup_fail(setup, NULL, "there is no \"%s\": the particles of \"%s\" are 0 to %u",
                          name, soft->body.name, soft->count - 1);
    }
    if (names_find(&model->soft_names, name) != NO_INDEX)
        return setup_fail(setup, NULL,
                          "\"%s\" is a soft body; name one of its particles, as in \"%s[0]\"", name,
                          name);
    struct nearest nearest = nearest_to(name);
    nearest_offer_index(&nearest, &model->body_names);
    return setup_fail(setup, NULL, "no body is named \"%s\"%s", name, nearest_hint(&nearest));
}

bool model_find_whole_body(struct setup *setup, const char *name, uint32_t *body)
{
    const struct model *model = setup->model;
    uint32_t index = names_find(&model->soft_names, name);
    if (index != NO_INDEX) {
        *body = model_soft(model, index)->first;
        return true;
    }
    const struct soft_body *soft = soft_of_particle_name(model, name);
    return soft ? setup_fail(setup, NULL, "this takes the whole soft body \"%s\", not a particle",
                             soft->body.name)
                : model_find_body(setup, name, body);
}
