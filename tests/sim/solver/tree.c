/* Trees of joints are solved in linear time, to the general solver's answer. */
#include "sim/dynamics/islands/workspace.h"
#include "support.h"

#define LINKS                                                                                      \
    "{name: 'l{i}', repeat: {i: 4}, collides_with: [], position: [0.5 + i, 0, 0.1*i],"             \
    " shape: {type: box, size: [1, 0.1, 0.2]}}"
#define MOUNT "{type: hinge, name: mount, a: l0, anchor: [0, 0, 0], axis: [0, 0, 1]}"
/* The links l1 and l2 make a chain, and l3 a branch. */
#define TREE(joint)                                                                                \
    MOUNT ", {a: l1, b: l0, anchor: [1, 0, 0], " joint "},"                                        \
          " {type: ball, a: l1, b: l2, anchor: [2, 0, 0]},"                                        \
          " {type: hinge, a: l3, b: l0, anchor: [1, 0, 0.3], axis: [0, 1, 1]}"

static bool has_used_general_solver(const struct world *world)
{
    return world->stepper->constraints.workspaces->island.system.matrix.nodes.count > 0;
}

static const char *const trees[] = {
    TREE("type: hinge, axis: [0, 1, 0]"),
    TREE("type: fixed"),
    TREE("type: slider, axis: [1, 1, 0]"),
    TREE("type: ball, damping: 3, armature: 0.5"),
    TREE("type: hinge, axis: [0, 0, 1], limits: [-0.01, 0.01]"),
    TREE("type: hinge, axis: [0, 0, 1], motor: {speed: 'sin(9*t)', max_torque: 30}"),
    TREE("type: hinge, axis: [0, 0, 1], friction: 5, damping: 2, armature: 0.1,"
         " actuator: {position: 't', stiffness: 400, damping: 9, max_effort: 40}"),
};

/* A second hinge on the mount's axis changes no motion, but closes a loop. */
TEST_ROWS(a_tree_moves_as_it_does_with_a_redundant_joint, COUNT_OF(trees))
{
    const char *scene = "world: {duration: 0.4}\nbodies: [" LINKS "]\njoints: [%s%s]";
    struct world *tree = simulate(scene, trees[row], "");
    struct world *loop =
        simulate(scene, trees[row], ", {type: hinge, a: l0, anchor: [0, 0, 0], axis: [0, 0, 1]}");
    ck_assert(!has_used_general_solver(tree) && has_used_general_solver(loop));
    assert_sound(tree);
    ck_assert(value(tree, "l2.position.y") < -0.3);
    static const char *const measures[] = {"l2.position.y", "l2.angular_velocity.x",
                                           "l3.velocity.z", "l1.angular_velocity.z"};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        assert_near(value(tree, measures[i]), value(loop, measures[i]), 1e-6);
    assert_near(value(tree, "joints.max_gap"), 0, 1e-10);
}

/* Alone, the tree finds its last factors still in place. */
TEST(keeping_the_factors_changes_no_bit)
{
    const char *scene = "world: {duration: 0.2}\nbodies: [" LINKS "%s]\njoints: [%s%s]";
    struct world *alone = simulate(scene, "", trees[5], "");
    struct world *beside = simulate(scene, ", {name: bob, mass: 1, position: [51, 0, 0]}", trees[5],
                                    ", {type: ball, a: bob, anchor: [51, 0, 0]}");
    ck_assert(value(alone, "l2.position.y") == value(beside, "l2.position.y"));
    ck_assert(value(alone, "l3.velocity.z") == value(beside, "l3.velocity.z"));
}

TEST(feet_that_stick_share_the_weight_of_a_servo_driven_frame)
{
    struct world *world = step_to(
        start("world: {duration: 1}\nbodies: [{shape: {type: plane}, friction: 1},"
              " {name: trunk, mass: 8, shape: {type: box, size: [1, 0.1, 1]}, position: [0, 1, 0]},"
              " {name: 'leg{i}', repeat: {i: 2}, mass: 1, friction: 1,"
              " shape: {type: box, size: [0.2, 0.9, 1]}, position: [i - 0.5, 0.45, 0]}]\n"
              "joints: [{type: hinge, repeat: {i: 2}, a: 'leg{i}', b: trunk, axis: [0, 0, 1],"
              " anchor: [i - 0.5, 1, 0], actuator: {position: 0, stiffness: 500, damping: 20}}]"),
        0.5);
    double before = value(world, "impulse(contact).y");
    world->stepper->constraints.workspaces->island.system.matrix.nodes.count = 0;
    assert_sound(finish(world));
    ck_assert(!has_used_general_solver(world));
    assert_near(value(world, "impulse(contact).y") - before, 10 * 9.81 * 0.5, 1e-6);
    assert_near(value(world, "trunk.position.y"), 1, 1e-8);
}
