#include "sim/model/torn_mesh.h"

bool model_can_tear(const struct model *model)
{
    for (uint32_t i = 0; i < model->soft_bodies.count; i++)
        if (model_soft(model, i)->can_tear)
            return true;
    return false;
}

/* The tears of the particles before this body. */
static size_t count_before(const struct tears *tears, uint32_t body)
{
    size_t low = 0;
    for (size_t high = tears->keys.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (tears->keys.items[middle] >> 32 < body)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t soft_torn_count(const struct soft_body *soft, const struct tears *tears)
{
    return count_before(tears, soft->first + soft->count) - count_before(tears, soft->first);
}

static struct soft_element lone_particle(uint32_t particle)
{
    return (struct soft_element){{particle, NO_INDEX, NO_INDEX}, 1};
}

uint32_t soft_element_remains(const struct soft_body *soft, const struct tears *tears,
                              const struct soft_element *element, struct soft_element remains[3])
{
    if (!soft_element_is_gone(soft, tears, element)) {
        remains[0] = *element;
        return 1;
    }
    for (uint32_t i = 0; i < element->count; i++)
        remains[i] = lone_particle(element->corners[i]);
    return element->count;
}

bool soft_is_closed(const struct soft_body *soft, const struct tears *tears)
{
    bool torn = soft_torn_count(soft, tears) > 0;
    for (uint32_t i = 0; torn && i < soft->enclosing_count; i++)
        if (soft_element_is_gone(soft, tears, &soft->elements[i]))
            return false;
    return soft->enclosing_count > 0;
}

double soft_enclosed_volume(const struct soft_body *soft, const struct tears *tears,
                            const dvec3 *positions)
{
    return soft_is_closed(soft, tears) ? soft_volume(soft, positions) : 0;
}

static void keep_springs(struct soft_body *copy, const struct tears *tears, struct arena *arena)
{
    bool *torn = ARENA_NEW(arena, bool, copy->spring_count);
    struct soft_spring *springs = ARENA_NEW(arena, struct soft_spring, copy->spring_count);
    if (!torn || !springs)
        return;
    ARRAY_EACH(const struct tear, tear, tears->list)
        if (tear->soft == copy->index)
            torn[tear->spring] = true;
    uint32_t count = 0;
    for (uint32_t i = 0; i < copy->spring_count; i++)
        if (!torn[i])
            springs[count++] = copy->springs[i];
    copy->springs = springs;
    copy->spring_count = count;
}

static void keep_elements(struct soft_body *copy, const struct tears *tears, struct arena *arena)
{
    bool *covered = ARENA_NEW(arena, bool, copy->count);
    struct soft_element *elements =
        ARENA_NEW(arena, struct soft_element, (size_t)copy->element_count + copy->count);
    if (!covered || !elements)
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < copy->element_count; i++) {
        const struct soft_element *element = &copy->elements[i];
        if (soft_element_is_gone(copy, tears, element))
            continue;
        elements[count++] = *element;
        for (uint32_t k = 0; k < element->count; k++)
            covered[element->corners[k]] = true;
    }
    for (uint32_t i = 0; i < copy->count; i++)
        if (!covered[i] && !copy->particles[i].internal)
            elements[count++] = lone_particle(i);
    if (!soft_is_closed(copy, tears))
        copy->enclosing_count = 0;
    copy->elements = elements;
    copy->element_count = count;
}

const struct soft_body *soft_remains(const struct soft_body *soft, const struct tears *tears,
                                     struct arena *arena)
{
    struct soft_body *copy =
        soft_torn_count(soft, tears) ? arena_copy(arena, soft, 1, sizeof *soft) : NULL;
    if (!copy)
        return soft;
    keep_springs(copy, tears, arena);
    keep_elements(copy, tears, arena);
    return arena->failed ? soft : copy;
}
