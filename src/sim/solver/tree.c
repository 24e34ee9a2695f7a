/* From an island's joints to a forest, and back. */
#include "sim/solver/tree.h"

/* Ballast and added mass need the general solver's matrix, and a gear joins four bodies. */
static bool is_suitable(const struct solver_island *island)
{
    if (island->joints.count == 0 || island_has_loops(island) || island->system.ballasted)
        return false;
    EACH_BODY(body, island)
        if (body->dynamics->added || !(body->dynamics->time_scale > 0))
            return false;
    EACH_DRIVE(joint, island)
        if (joint->coupled[0])
            return false;
    return true;
}

/* Orders the joints by peeling off the leaves. False if some are left, which form a loop. */
static bool peel(struct joint_tree *tree, const struct solver_island *island)
{
    struct tree_vertex *vertices = tree->vertices.items;
    memset(vertices, 0, island->bodies.count * sizeof *vertices);
    for (uint32_t i = 0; i < island->joints.count; i++) {
        for (int side = 0; side < 2; side++) {
            vertices[island->joints.items[i].node[side]].degree++;
            vertices[island->joints.items[i].node[side]].joints ^= i;
        }
    }
    uint32_t left = (uint32_t)island->joints.count;
    for (uint32_t start = 0; start < island->body_count; start++) {
        for (uint32_t node = start;
             !island_is_anchor(island, node) && vertices[node].degree == 1;) {
            uint32_t joint = vertices[node].joints;
            const uint32_t *ends = island->joints.items[joint].node;
            int side = ends[1] == node;
            vertices[node].degree = 0;
            node = ends[!side];
            vertices[node].degree--;
            vertices[node].joints ^= joint;
            tree->links.items[joint] = (struct tree_link){--left, side};
        }
    }
    return left == 0;
}

static void set_vector(struct joint_tree *tree, dvec3 *to, dvec3 from)
{
    tree->factored = tree->factored && holds_bits(to->at, from);
    vec_store(to, from);
}

static void load_nodes(struct joint_tree *tree, const struct system *system)
{
    struct forest_node *node = tree->forest.nodes.items;
    ARRAY_EACH(const struct solver_body, body, system->bodies) {
        const struct mobility *root = &body->mobility;
        const dvec3 *rows = root->angular.row;
        set_vector(tree, &node->own.linear, vec_mul(root->linear, root->linear));
        for (int i = 0; i < 3; i++)
            set_vector(tree, &node->own.angular.row[i],
                       vec(vec_dot(rows[i], rows[0]), vec_dot(rows[i], rows[1]),
                           vec_dot(rows[i], rows[2])));
        node++;
    }
    node->own = (struct inverse_mass){0};
    node->offset = (struct six){0};
}

static uint32_t room_of(struct island_joint *joint)
{
    const struct joint_view *view = island_joint_view(joint);
    return (uint32_t)(view->rows.count +
                      (view->joint->has_drive ? PART_COUNT * drive_axis_count(view->joint) : 0));
}

/* A joint to an anchor acts on its body alone, which is therefore the group's parent. */
static void load_link(struct joint_tree *tree, const struct solver_island *island, size_t index,
                      uint32_t first, double seconds)
{
    const struct island_joint *joint = &island->joints.items[index];
    struct tree_link *link = &tree->links.items[index];
    link->leaf_side ^= island_is_anchor(island, joint->node[!link->leaf_side]);
    uint32_t leaf = joint->node[link->leaf_side], parent = joint->node[!link->leaf_side], locks = 0;
    leaf = island_is_anchor(island, leaf) ? island->body_count : leaf;
    const struct joint_rows *rows = &joint->view.rows;
    for (int i = 0; i < rows->count; i++)
        locks += rows->rows[i].role == ROW_LOCK;
    struct forest_group *group = &tree->forest.groups.items[link->group];
    tree->factored = tree->factored && group->node[0] == leaf && group->node[1] == parent &&
                     group->first == first && group->lasting == locks;
    if (!tree->factored)
        *group = (struct forest_group){{leaf, parent}, first, locks, locks};

    struct forest_row *lock = &tree->forest.rows.items[first];
    dvec3 apart = island_apart(island, joint->node);
    for (int i = 0; i < rows->count; i++) {
        const struct joint_row *row = &rows->rows[i];
        if (row->role != ROW_LOCK)
            continue;
        tree_set_row(tree, lock, link->leaf_side, row->linear, row->turn,
                     vec_add(row->turn, vec_cross(apart, row->linear)), 0);
        lock++->impulse = joint->cache->forces[i] * seconds;
    }
}

__attribute__((flatten)) bool tree_begin(struct joint_tree *tree, struct solver_island *island,
                                         double seconds)
{
    struct arena *arena = &island->arena;
    struct forest *forest = &tree->forest;
    if (!is_suitable(island))
        return false;
    uint32_t room = 0;
    ARRAY_EACH(struct island_joint, joint, island->joints)
        room += room_of(joint);
    if (room == 0) /* no joint has a row, so there is nothing to factorise */
        return false;
    bool factored = tree->factored && forest->nodes.count == island->body_count + 1 &&
                    tree->links.count == island->joints.count && tree->link_rows == room;
    tree->factored = false;
    tree->link_rows = room;
    if (!ARRAY_RESIZE(arena, tree->links, island->joints.count) ||
        !ARRAY_RESIZE(arena, tree->vertices, island->bodies.count) || !peel(tree, island))
        return false;
    if (!factored && (!ARRAY_RESIZE(arena, forest->nodes, island->body_count + 1) ||
                      !ARRAY_RESIZE(arena, forest->groups, island->joints.count) ||
                      !ARRAY_RESIZE(arena, forest->rows, room)))
        return false;
    tree->factored = factored;
    load_nodes(tree, &island->system);
    uint32_t first = 0;
    for (size_t i = 0; i < island->joints.count; i++) {
        load_link(tree, island, i, first, seconds);
        first += room_of(&island->joints.items[i]);
    }
    return true;
}

/* The row is the impulse itself, which acts once. An anchor's work is at its mean velocity. */
static void add_resultant(struct solver_island *island, struct island_joint *joint,
                          struct spatial impulse)
{
    struct system *system = &island->system;
    size_t index = system->rows.count;
    struct constraint_block *block = system_add_block(system, joint->view.joint->source);
    if (island->arena.failed || !ARRAY_RESIZE(&island->arena, system->rows, index + 1)) {
        system_clear_rows(system);
        return;
    }
    struct constraint_row *row = &system->rows.items[index];
    vec_store(&row->linear, impulse.linear);
    vec_store(&row->turn[0], impulse.angular);
    vec_store(&row->turn[1], vec_add(impulse.angular,
                                     vec_cross(island_apart(island, joint->node), impulse.linear)));
    row->impulse = 1;
    row->anchor_rate = 0;
    for (int side = 0; side < 2; side++) {
        bool is_anchor = island_is_anchor(island, joint->node[side]);
        block->node[side] = is_anchor ? NO_INDEX : joint->node[side];
        if (is_anchor)
            row->anchor_rate =
                (side ? -1 : 1) * spatial_dot((struct spatial){row->linear, row->turn[side]},
                                              island_step_velocity(island, joint->node[side]));
    }
    block->size = 1;
    block->joint = &joint->result.booked;
    block->point = joint->view.pose.arm[0];
    block->dissipates = joint->cache->inelastic_stop;
}

__attribute__((flatten)) void tree_finish(const struct joint_tree *tree,
                                          struct solver_island *island, double seconds)
{
    double per_second = 1 / seconds;
    for (size_t index = 0; index < island->joints.count; index++) {
        struct island_joint *joint = &island->joints.items[index];
        const struct forest_row *lock = tree_locks(tree, index);
        struct spatial sum = {0};
        for (int i = 0; i < joint->view.rows.count; i++) {
            const struct joint_row *row = &joint->view.rows.rows[i];
            if (row->role != ROW_LOCK)
                continue;
            sum = spatial_add_scaled(sum, (struct spatial){row->linear, row->turn}, lock->impulse);
            joint->cache->forces[i] = lock++->impulse * per_second;
        }
        add_resultant(island, joint, sum);
    }
}
