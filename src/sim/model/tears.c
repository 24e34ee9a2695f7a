#include "sim/model/tears.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void tears_add(struct tears *tears, struct arena *arena, const struct model *model,
               struct tear tear)
{
    const struct soft_body *soft = model_soft(model, tear.soft);
    assert(tear.spring < soft->spring_count);
    const uint32_t *ends = soft->springs[tear.spring].ends;
    uint64_t key = body_pair_key(soft->first + ends[0], soft->first + ends[1]);
    if (!ARRAY_APPEND(arena, tears->list, tear) || !ARRAY_APPEND(arena, tears->keys, key))
        return;
    uint64_t *place = &tears->keys.items[tears->keys.count - 1];
    for (; place > tears->keys.items && place[-1] > key; place--)
        *place = place[-1];
    *place = key;
}

void tears_copy(struct tears *to, const struct tears *from, struct arena *arena)
{
    size_t count = from->list.count;
    if (!ARRAY_RESIZE(arena, to->list, count) || !ARRAY_RESIZE(arena, to->keys, count) || !count)
        return;
    memcpy(to->list.items, from->list.items, count * sizeof *from->list.items);
    memcpy(to->keys.items, from->keys.items, count * sizeof *from->keys.items);
}

bool tears_separate(const struct tears *tears, uint32_t first, const uint32_t *particles,
                    uint32_t count)
{
    for (uint32_t i = 1; tears->keys.count && i < count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            uint64_t key = body_pair_key(first + particles[i], first + particles[j]);
            if (bsearch(&key, tears->keys.items, tears->keys.count, sizeof key, compare_uint64))
                return true;
        }
    }
    return false;
}
