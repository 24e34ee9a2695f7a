/* The bound on how far a part of a compound moves, against the exact motion of its corners. */
#include "sim/collision/contacts.h"
#include "sim/math/random.h"
#include "support.h"

/* Two bars along X, each of two cubes that are 8 m apart. */
static const struct model *two_bars(void)
{
    return start("bodies:\n- {name: 'bar{k}', repeat: {k: 2}, position: [0, 3*k, 0], shapes:\n"
                 "   [{type: box, repeat: {i: 2}, size: [1, 1, 1], position: [8*i - 4, 0, 0]}]}")
        ->model;
}

static dvec3 random_vector(double scale, uint64_t *stream)
{
    dvec3 vector;
    for (int i = 0; i < 3; i++)
        vector.at[i] = scale * random_normal(stream);
    return vector;
}

static dvec3 seen_by_second(const struct relative_pose *pose, dvec3 of_first)
{
    return quat_rotate(quat_conjugate(pose->orientation[1]),
                       vec_add(pose->apart, quat_rotate(pose->orientation[0], of_first)));
}

TEST(no_corner_of_a_part_moves_farther_than_its_relative_travel)
{
    const struct model *model = two_bars();
    struct contact contact = contact_between(model, 0, 3);
    dvec3 center = model->colliders.items[contact.collider[0]].offset;
    uint64_t stream = random_mix(31, 0);
    for (int trial = 0; trial < 2000; trial++) {
        struct relative_pose before = {random_vector(3, &stream)}, after = before;
        struct displacement moved[2];
        for (int end = 0; end < 2; end++) {
            dvec3 shift = random_vector(trial % 2 ? 0.01 : 0.5, &stream);
            before.orientation[end] = random_orientation(&stream);
            after.orientation[end] = quat_integrate(before.orientation[end],
                                                    random_vector(trial % 3 ? 0.02 : 0.5, &stream));
            after.apart = vec_add_scaled(after.apart, shift, end ? -1 : 1);
            moved[end] = displacement_between(vec_zero(), before.orientation[end], shift,
                                              after.orientation[end]);
        }
        double bound = contact_relative_travel(&contact, model, &before, &moved[0], &moved[1],
                                               (bool[]){true, true});
        for (int i = 0; i < 8; i++) {
            dvec3 corner =
                vec_add(center, vec(i & 1 ? 0.5 : -0.5, i & 2 ? 0.5 : -0.5, i & 4 ? 0.5 : -0.5));
            dvec3 path = vec_sub(seen_by_second(&after, corner), seen_by_second(&before, corner));
            ck_assert(vec_length(path) <= bound);
        }
    }
}

TEST(the_end_of_a_bar_that_rolls_travels_by_its_own_radius)
{
    const struct model *model = two_bars();
    struct contact contact = contact_between(model, 0, 3);
    struct relative_pose pose = {vec(0, 3, 0), {quat_identity(), quat_identity()}};
    struct displacement rolling = {.turn = vec(1e-3, 0, 0), .angle = 1e-3}, still = {0};
    assert_near(
        contact_relative_travel(&contact, model, &pose, &rolling, &still, (bool[]){true, false}),
        1e-3 * sqrt(0.75), 1e-5);
}
