/* An assembled robot as the tree of a scene. */
#include "io/mesh/formats.h"
#include "io/robot/tree_builder.h"

static void write_name(struct tree_builder *tree, const char *key, const char *name)
{
    tree_text(tree, key, robot_format(tree->robot, "%s%s", tree->robot->options->prefix, name));
}

/* A point in the world, which the scene's params may move. */
static void write_point(struct tree_builder *tree, const char *key, dvec3 point)
{
    struct robot *robot = tree->robot;
    tree_open(tree, key, NODE_LIST);
    for (int i = 0; i < 3; i++) {
        const struct node *shift = robot->options->shift[i];
        const char *number = robot_number_text(robot, point.at[i], tree->place);
        struct node *node = tree_word(
            tree, NULL, shift ? robot_format(robot, "(%s) + %s", shift->text, number) : number);
        if (node && shift)
            node->place = shift->place;
    }
    tree_close(tree);
}

static void write_vector_unless_zero(struct tree_builder *tree, const char *key, dvec3 vector)
{
    if (!vec_is_zero(vector))
        tree_numbers(tree, key, vector.at, 3);
}

static void write_orientation(struct tree_builder *tree, dquat orientation)
{
    if (!vec_is_zero(quat_vector(orientation)))
        tree_numbers(tree, "orientation", orientation.at, 4);
}

static void write_mesh(struct tree_builder *tree, const struct geom *geom)
{
    struct robot_mesh *mesh = geom->mesh;
    bool is_surface = geom->concave || tree->robot->options->concave || mesh->is_flat;
    tree_word(tree, "type", is_surface && mesh->raw.triangles.count ? "mesh" : "hull");
    tree_open(tree, "file", NODE_MAP);
    tree_text(tree, "path", mesh->path);
    if (mesh->text) {
        tree_node(tree, "text", mesh->text);
    } else {
        struct text text = {0};
        obj_write(&text, &mesh->raw);
        tree->robot->arena.failed |= text.failed;
        mesh->text = tree_text(tree, "text", text_string(&text));
        text_free(&text);
    }
    tree_close(tree);
    tree_numbers(tree, "scale", geom->size.at, 3);
}

static const char *material_name(struct robot *robot, const struct geom *geom)
{
    return robot_format(robot, "friction %s, rolling %s",
                        robot_number_text(robot, geom->friction, geom->place),
                        robot_number_text(robot, geom->rolling_friction, geom->place));
}

/* Where its shapes agree, friction is the body's own key, which --set and events can reach. */
static bool has_one_surface(const struct link *link)
{
    for (size_t i = 1; i < link->geoms.count; i++) {
        const struct geom *first = link->geoms.items[0], *geom = link->geoms.items[i];
        if (!isnan(geom->friction) && (geom->friction != first->friction ||
                                       geom->rolling_friction != first->rolling_friction))
            return false;
    }
    return true;
}

static void write_shape(struct tree_builder *tree, const struct geom *geom, bool has_material)
{
    static const char *const types[] = {"sphere", "capsule",   "cylinder",
                                        "box",    "ellipsoid", "plane"};
    dquat orientation = geom->pose.orientation;
    tree->place = geom->place;
    tree_open(tree, NULL, NODE_MAP);
    if (geom->type == GEOM_MESH)
        write_mesh(tree, geom);
    else
        tree_word(tree, "type", types[geom->type]);
    if (geom->type <= GEOM_CYLINDER)
        tree_number(tree, "radius", geom->size.x);
    if (geom->type == GEOM_CAPSULE || geom->type == GEOM_CYLINDER) {
        tree_number(tree, "height",
                    2 * (geom->size.y + (geom->type == GEOM_CAPSULE ? geom->size.x : 0)));
        /* A scene's lie along Y. */
        orientation = quat_mul(orientation, quat(sqrt(0.5), vec(sqrt(0.5), 0, 0)));
    } else if (geom->type == GEOM_BOX) {
        tree_numbers(tree, "size", vec_scale(geom->size, 2).at, 3);
    } else if (geom->type == GEOM_ELLIPSOID) {
        tree_numbers(tree, "radii", geom->size.at, 3);
    } else if (geom->type == GEOM_PLANE) {
        tree_numbers(tree, "normal", vec_axis(2).at, 3);
    }
    write_vector_unless_zero(tree, "position", geom->pose.position);
    write_orientation(tree, orientation);
    if (has_material)
        tree_text(tree, "material", material_name(tree->robot, geom));
    if (geom->slippery)
        tree_word(tree, "slippery", "true");
    tree_number_unless(tree, "priority", geom->priority, 0);
    tree_number_unless(tree, "contype", geom->contype, 1);
    tree_number_unless(tree, "conaffinity", geom->conaffinity, 1);
    tree_close(tree);
}

static void write_collision(struct tree_builder *tree, const struct link *link)
{
    const struct robot *robot = tree->robot;
    const struct geom *first = link->geoms.items[0];
    bool is_uniform = has_one_surface(link);
    tree_open(tree, "shapes", NODE_LIST);
    for (size_t i = 0; i < link->geoms.count; i++)
        write_shape(tree, link->geoms.items[i], !is_uniform);
    tree_close(tree);
    if (is_uniform) {
        tree_number_unless(tree, "friction", first->friction, NAN);
        tree_number_unless(tree, "rolling_friction", first->rolling_friction, 0);
    }
    tree_number_unless(tree, "restitution", link->restitution, 0);
    if (robot->collides_with_nothing)
        tree_numbers(tree, "collides_with", NULL, 0);
    /* The name of the first link is the model's own, as no two bodies share one. */
    const struct link *root = robot->links.items[robot->links.count > 1];
    tree_open(tree, "assembly", NODE_MAP);
    write_name(tree, "name", root->name);
    if (robot->self_collision) {
        tree_number(tree, "part", (double)link->part);
        tree_number_unless(tree, "parent", (double)link->parent_part, -1);
    } else if (robot->follows_mujoco && link->part == 0) {
        tree_number(tree, "part", 1); /* the model's floor still bears it */
    }
    tree_close(tree);
}

/* With no moment about one axis and no joint to hold it, a link would turn infinitely fast. */
static bool turns_without_inertia(const struct link *link)
{
    dvec3 moments;
    dquat axes;
    mat_diagonalize(link->solid.inertia, &moments, &axes);
    double least = scalar_min(moments.x, scalar_min(moments.y, moments.z));
    return link->joint.type == LINK_FREE && link->subtree_mass == link->solid.mass &&
           least <= 1e-14 * vec_norm1(moments);
}

static void write_mass(struct tree_builder *tree, const struct link *link)
{
    const struct mass_properties *solid = &link->solid;
    dmat3 inertia = mat_scale(mat_add(solid->inertia, mat_transpose(solid->inertia)), 0.5);
    if (link->geoms.count && turns_without_inertia(link))
        inertia = mat_zero();
    tree_number(tree, "mass", solid->mass);
    tree_numbers(tree, "center_of_mass", solid->center.at, 3);
    tree_open(tree, "inertia", NODE_LIST);
    for (int i = 0; i < 3; i++)
        tree_numbers(tree, NULL, inertia.row[i].at, 3);
    tree_close(tree);
    tree_word(tree, "mend_inertia", "true");
}

static bool is_body(const struct link *link)
{
    return link->parent || link->geoms.count;
}

static void write_body(struct tree_builder *tree, const struct link *link)
{
    tree->place = link->place;
    tree_open(tree, NULL, NODE_MAP);
    write_name(tree, "name", link->name);
    tree_word(tree, "type", link->is_static ? "static" : "dynamic");
    write_point(tree, "position", link->pose.position);
    write_orientation(tree, link->pose.orientation);
    dvec3 arm = quat_rotate(link->pose.orientation, link->solid.center);
    write_vector_unless_zero(tree, "velocity",
                             vec_add(link->velocity, vec_cross(link->angular_velocity, arm)));
    write_vector_unless_zero(tree, "angular_velocity", link->angular_velocity);
    if (!link->is_static || link->solid.mass > 0)
        write_mass(tree, link);
    tree_number_unless(tree, "gravity_scale", link->gravity_scale, 1);
    if (link->geoms.count)
        write_collision(tree, link);
    tree_close(tree);
}

static void write_materials(struct tree_builder *tree, const struct link *link,
                            struct name_index *written)
{
    struct robot *robot = tree->robot;
    for (size_t i = 0, count = has_one_surface(link) ? 0 : link->geoms.count; i < count; i++) {
        const struct geom *geom = link->geoms.items[i];
        const char *name = material_name(robot, geom);
        if (names_find(written, name) != NO_INDEX || !names_set(written, &robot->arena, name, 0))
            continue;
        tree->place = geom->place;
        tree_open(tree, name, NODE_MAP);
        tree_number(tree, "friction", geom->friction);
        tree_number(tree, "rolling_friction", geom->rolling_friction);
        tree_close(tree);
    }
}

static void open_pair(struct tree_builder *tree, const char *type, const char *name,
                      const struct link *a, const struct link *b)
{
    tree_open(tree, NULL, NODE_MAP);
    write_name(tree, "name", name);
    tree_word(tree, "type", type);
    write_name(tree, "a", a->name);
    if (b->parent)
        write_name(tree, "b", b->name);
}

static void write_drive_input(struct tree_builder *tree, const char *key, const struct drive *drive,
                              enum drive_input input, double divisor)
{
    struct robot *robot = tree->robot;
    struct text sum = {0};
    struct place place = tree->place;
    for (size_t i = 0; i < drive->terms.count; i++) {
        const struct drive_term *term = drive->terms.items[i];
        if (term->input != input)
            continue;
        text_add(&sum, sum.length ? " + " : "");
        if (term->gain != divisor)
            text_format(&sum, "%s*", robot_number_text(robot, term->gain / divisor, term->place));
        text_format(&sum, "(%s)", term->expression);
        place = term->place;
    }
    robot->arena.failed |= sum.failed;
    struct node *node = sum.length ? tree_word(tree, key, text_string(&sum)) : NULL;
    if (node)
        node->place = place;
    text_free(&sum);
}

static void write_coordinate(struct tree_builder *tree, const struct link *link)
{
    const struct link_joint *joint = &link->joint;
    const struct drive *drive = &joint->drive;
    tree_numbers(tree, "axis", quat_rotate(link->pose.orientation, joint->axis).at, 3);
    tree_number_unless(tree, "start", joint->start, 0);
    if (!isnan(joint->low))
        tree_numbers(tree, "limits", (double[]){joint->low, joint->high}, 2);
    tree_number_unless(tree, "friction", joint->friction, 0);
    if (joint->stiffness != 0) {
        tree_open(tree, "spring", NODE_MAP);
        tree_number(tree, "stiffness", joint->stiffness);
        tree_number_unless(tree, "rest", joint->rest, 0);
        tree_close(tree);
    }
    if (!drive->terms.count && isinf(drive->max_effort))
        return;
    tree_open(tree, "actuator", NODE_MAP);
    write_drive_input(tree, "effort", drive, DRIVE_EFFORT, 1);
    write_drive_input(tree, "position", drive, DRIVE_POSITION, drive->stiffness);
    write_drive_input(tree, "velocity", drive, DRIVE_VELOCITY, drive->damping);
    tree_number_unless(tree, "stiffness", drive->stiffness, 0);
    tree_number_unless(tree, "damping", drive->damping, 0);
    tree_number_unless(tree, "max_effort", drive->max_effort, INFINITY);
    tree_close(tree);
}

static void write_joint(struct tree_builder *tree, const struct link *link)
{
    static const char *const types[] = {"fixed", "hinge", "slider", "ball"};
    const struct link_joint *joint = &link->joint;
    if (joint->type == LINK_FREE || (link->is_static && !joint->name))
        return;
    tree->place = joint->place;
    open_pair(tree, types[joint->type],
              joint->name ? joint->name : robot_format(tree->robot, "%s_weld", link->name), link,
              link->parent);
    write_point(tree, "anchor", transform_point(link->pose, joint->anchor));
    /* The assembly says which links collide. */
    if (tree->robot->follows_mujoco)
        tree_word(tree, "collide", "true");
    tree_number_unless(tree, "armature", joint->armature, 0);
    tree_number_unless(tree, "damping", joint->damping, 0);
    if (joint->type == LINK_HINGE || joint->type == LINK_SLIDER)
        write_coordinate(tree, link);
    dquat turn =
        joint->ends_free_chain ? quat_mul(link->origin.orientation, joint->turn) : joint->turn;
    if (joint->type == LINK_BALL && !vec_is_zero(quat_vector(turn)))
        tree_numbers(tree, "start", turn.at, 4);
    tree_close(tree);
}

/* A ball joint has no spring of its own. */
static void write_ball_spring(struct tree_builder *tree, const struct link *link)
{
    const struct link_joint *joint = &link->joint;
    if (joint->type != LINK_BALL)
        return;
    if (joint->friction != 0)
        robot_fail(tree->robot, joint->place,
                   "dry friction is not supported on the ball joint \"%s\"; set it to 0, or use "
                   "three hinges",
                   joint->name);
    if (joint->stiffness != 0 && !vec_is_zero(quat_vector(joint->turn)))
        robot_fail(tree->robot, joint->place,
                   "the ball joint \"%s\" has a spring, and cannot start turned; change the "
                   "keyframe, or include the model with \"keyframe: none\"",
                   joint->name);
    if (joint->stiffness == 0)
        return;
    tree->place = joint->place;
    open_pair(tree, "angular_spring", robot_format(tree->robot, "%s_spring", joint->name), link,
              link->parent);
    tree_number(tree, "stiffness", joint->stiffness);
    tree_close(tree);
}

static void write_gear(struct tree_builder *tree, const struct coupling *coupling)
{
    if (!coupling->leader || coupling->ratio == 0)
        return;
    tree->place = coupling->place;
    tree_open(tree, NULL, NODE_MAP);
    write_name(tree, "name", coupling->name);
    tree_word(tree, "type", "gear");
    tree_open(tree, "joints", NODE_LIST);
    write_name(tree, NULL, coupling->leader->joint.name);
    write_name(tree, NULL, coupling->follower->joint.name);
    tree_close(tree);
    tree_number(tree, "ratio", coupling->ratio);
    if (!coupling->enabled)
        tree_word(tree, "enabled", "false");
    tree_close(tree);
}

static void write_closure(struct tree_builder *tree, const struct closure *closure)
{
    int a = closure->ends[0]->parent ? 0 : 1;
    tree->place = closure->place;
    open_pair(tree, closure->is_weld ? "fixed" : "ball", closure->name, closure->ends[a],
              closure->ends[!a]);
    write_point(tree, "anchor",
                transform_point(closure->ends[a]->pose, closure->frames[a].position));
    tree_word(tree, "collide", "true");
    if (!closure->enabled)
        tree_word(tree, "enabled", "false");
    tree_close(tree);
}

static void write_world(struct tree_builder *tree)
{
    const struct robot *robot = tree->robot;
    tree_open(tree, "world", NODE_MAP);
    tree_word(tree, "up", "z");
    if (!isnan(robot->gravity.x))
        tree_numbers(tree, "gravity", robot->gravity.at, 3);
    tree_number_unless(tree, "dt", robot->timestep, NAN);
    if (robot->follows_mujoco) {
        tree_open(tree, "combine", NODE_MAP);
        tree_word(tree, "friction", "max");
        tree_close(tree);
    }
    tree_close(tree);
}

static void write_exclusions(struct tree_builder *tree)
{
    const struct list *links = &tree->robot->exclusions;
    tree_open(tree, "no_collide", NODE_LIST);
    for (size_t i = 0; i + 1 < links->count; i += 2) {
        const struct link *a = links->items[i], *b = links->items[i + 1];
        if (a == b || !is_body(a) || !is_body(b))
            continue;
        tree_open(tree, NULL, NODE_LIST);
        write_name(tree, NULL, a->name);
        write_name(tree, NULL, b->name);
        tree_close(tree);
    }
    tree_close(tree);
}

struct node *robot_write(struct robot *robot)
{
    struct tree_builder builder = {robot, robot->world->place}, *tree = &builder;
    const struct list *links = &robot->links;
    tree_open(tree, NULL, NODE_MAP);
    write_world(tree);

    struct name_index materials = {0};
    tree_open(tree, "materials", NODE_MAP);
    for (size_t i = 0; i < links->count; i++)
        write_materials(tree, links->items[i], &materials);
    tree_close(tree);

    tree_open(tree, "bodies", NODE_LIST);
    for (size_t i = 0; i < links->count; i++)
        if (is_body(links->items[i]))
            write_body(tree, links->items[i]);
    tree_close(tree);

    tree_open(tree, "forces", NODE_LIST);
    for (size_t i = 1; i < links->count; i++)
        write_ball_spring(tree, links->items[i]);
    tree_close(tree);

    tree_open(tree, "joints", NODE_LIST);
    for (size_t i = 1; i < links->count; i++)
        write_joint(tree, links->items[i]);
    for (size_t i = 0; i < robot->couplings.count; i++)
        write_gear(tree, robot->couplings.items[i]);
    for (size_t i = 0; i < robot->closures.count; i++)
        write_closure(tree, robot->closures.items[i]);
    tree_close(tree);

    write_exclusions(tree);
    return tree_close(tree);
}
