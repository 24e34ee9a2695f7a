/* ODE as a peer: QuickStep at its default iterations, with a hash space. */
#include <ode/ode.h>
#include <stdlib.h>

#include "peer.h"
#include "sim/math/quat.h"

enum { MAX_POINTS = 4 }; /* between two shapes */

struct engine {
    dWorldID world;
    dSpaceID space;
    dJointGroupID contacts;
    dReal dt;
    bool has_joints;
    struct member {
        dBodyID body; /* NULL if it is static */
        double friction;
    } members[];
};

struct frame {
    dvec3 position;
    dquat turn;
};

static struct frame frame_of(const struct peer_pose *pose)
{
    const double *at = pose->position, *turn = pose->orientation;
    return (struct frame){vec(at[0], at[1], at[2]), quat(turn[0], vec(turn[1], turn[2], turn[3]))};
}

static void place(dGeomID geom, struct frame frame, bool on_body)
{
    dvec3 at = frame.position;
    dQuaternion turn = {frame.turn.w, frame.turn.x, frame.turn.y, frame.turn.z};
    (on_body ? dGeomSetOffsetPosition : dGeomSetPosition)(geom, at.x, at.y, at.z);
    (on_body ? dGeomSetOffsetQuaternion : dGeomSetQuaternion)(geom, turn);
}

static dGeomID create_solid(dSpaceID space, const struct peer_shape *shape)
{
    const double *half = shape->half_extents;
    switch (shape->kind) {
    case PEER_SPHERE:
        return dCreateSphere(space, shape->radius);
    case PEER_CAPSULE:
        return dCreateCapsule(space, shape->radius, 2 * shape->half_length);
    case PEER_CYLINDER:
        return dCreateCylinder(space, shape->radius, 2 * shape->half_length);
    default:
        return dCreateBox(space, 2 * half[0], 2 * half[1], 2 * half[2]);
    }
}

/* With no body, the shape is fixed where its owner starts. */
static dGeomID add_shape(dSpaceID space, const struct peer_shape *shape,
                         const struct peer_pose *start, dBodyID body)
{
    struct frame frame = frame_of(&shape->pose);
    if (!body) {
        struct frame owner = frame_of(start);
        frame.position = vec_add(owner.position, quat_rotate(owner.turn, frame.position));
        frame.turn = quat_mul(owner.turn, frame.turn);
    }
    if (shape->kind == PEER_PLANE && !body) {
        dvec3 normal = quat_rotate(frame.turn, vec(0, 1, 0));
        double offset = vec_dot(normal, frame.position) + shape->half_extents[1];
        return dCreatePlane(space, normal.x, normal.y, normal.z, offset);
    }
    bool along_z = shape->kind == PEER_CAPSULE || shape->kind == PEER_CYLINDER;
    if (along_z)
        frame.turn = quat_mul(frame.turn, quat_between(vec(0, 0, 1), vec(0, 1, 0)));
    dGeomID geom = create_solid(space, shape);
    dGeomSetBody(geom, body);
    if (!body || along_z || !shape->aligned)
        place(geom, frame, body != NULL);
    return geom;
}

static dBodyID add_body(dWorldID world, const struct peer_body *body)
{
    const double *at = body->start.pose.position, *turn = body->start.pose.orientation;
    const double *velocity = body->start.velocity, *spin = body->start.angular_velocity;
    const double *moments = body->moments;
    dBodyID added = dBodyCreate(world);
    dBodySetPosition(added, at[0], at[1], at[2]);
    dBodySetQuaternion(added, (dQuaternion){turn[0], turn[1], turn[2], turn[3]});
    dBodySetLinearVel(added, velocity[0], velocity[1], velocity[2]);
    dBodySetAngularVel(added, spin[0], spin[1], spin[2]);
    dMass mass;
    dMassSetParameters(&mass, body->mass, 0, 0, 0, moments[0], moments[1], moments[2], 0, 0, 0);
    dBodySetMass(added, &mass);
    return added;
}

static void add_joint(struct engine *engine, const struct peer_joint *joint)
{
    dJointID ball = dJointCreateBall(engine->world, NULL);
    dJointAttach(ball, engine->members[joint->a].body,
                 joint->to_world ? NULL : engine->members[joint->b].body);
    dJointSetBallAnchor(ball, joint->anchor[0], joint->anchor[1], joint->anchor[2]);
}

static void collide(void *context, dGeomID first, dGeomID second)
{
    struct engine *engine = context;
    const struct member *a = dGeomGetData(first), *b = dGeomGetData(second);
    if (a->body == b->body || (engine->has_joints && a->body && b->body &&
                               dAreConnectedExcluding(a->body, b->body, dJointTypeContact)))
        return;
    dContactGeom points[MAX_POINTS];
    int count = dCollide(first, second, MAX_POINTS, points, sizeof *points);
    for (int i = 0; i < count; i++) {
        /* Without this mode, `mu` would be a force. */
        dContact contact = {
            .surface = {.mode = dContactApprox1, .mu = sqrt(a->friction * b->friction)},
            .geom = points[i]};
        dJointAttach(dJointCreateContact(engine->world, engine->contacts, &contact), a->body,
                     b->body);
    }
}

const char *engine_obstacle(const struct peer_scene *scene)
{
    if (peer_bounces(scene))
        return "restitution";
    if (scene->mjcf || peer_has_kinematic_body(scene))
        return "an MJCF file or a kinematic body";
    if (peer_has_shape(scene, PEER_HULL) || peer_has_shape(scene, PEER_MESH) ||
        !peer_has_only_pins(scene))
        return "hulls, meshes, hinges or joint limits";
    /* `collide` takes two bodies to be kept apart if, and only if, both move and are joined. */
    for (size_t i = 0; i < scene->joint_count; i++) {
        const struct peer_joint *joint = &scene->joints[i];
        if (joint->to_world)
            continue;
        const struct peer_body *a = &scene->bodies[joint->a], *b = &scene->bodies[joint->b];
        if (a->collides && b->collides && joint->collide == (a->mass > 0 && b->mass > 0))
            return "joined bodies that collide, or a solid static body in a joint";
    }
    return scene->soft.particle_count ? "a soft body" : NULL;
}

struct engine *engine_create(const struct peer_scene *scene)
{
    static bool ready;
    ready = ready || dInitODE2(0);
    struct engine *engine =
        ready ? malloc(sizeof *engine + scene->body_count * sizeof(struct member)) : NULL;
    if (!engine)
        return NULL;
    *engine = (struct engine){dWorldCreate(), dHashSpaceCreate(NULL), dJointGroupCreate(0),
                              scene->dt, scene->joint_count > 0};
    dWorldSetGravity(engine->world, scene->gravity[0], scene->gravity[1], scene->gravity[2]);
    dRandSetSeed(0); /* QuickStep shuffles its rows, and a second run must repeat the first */
    for (size_t i = 0; i < scene->body_count; i++) {
        const struct peer_body *body = &scene->bodies[i];
        struct member *member = &engine->members[i];
        *member =
            (struct member){body->mass > 0 ? add_body(engine->world, body) : NULL, body->friction};
        for (size_t j = 0; body->collides && j < body->shape_count; j++)
            dGeomSetData(
                add_shape(engine->space, &body->shapes[j], &body->start.pose, member->body),
                member);
    }
    for (size_t i = 0; i < scene->joint_count; i++)
        add_joint(engine, &scene->joints[i]);
    return engine;
}

void engine_step(struct engine *engine)
{
    dSpaceCollide(engine->space, engine, collide);
    if (!dWorldQuickStep(engine->world, engine->dt))
        dError(0, "out of memory");
    dJointGroupEmpty(engine->contacts);
}

struct peer_motion engine_motion(const struct engine *engine, size_t body)
{
    dBodyID id = engine->members[body].body;
    const dReal *at = dBodyGetPosition(id), *turn = dBodyGetQuaternion(id);
    const dReal *velocity = dBodyGetLinearVel(id), *spin = dBodyGetAngularVel(id);
    return (struct peer_motion){{{at[0], at[1], at[2]}, {turn[0], turn[1], turn[2], turn[3]}},
                                {velocity[0], velocity[1], velocity[2]},
                                {spin[0], spin[1], spin[2]}};
}

void engine_free(struct engine *engine)
{
    dJointGroupDestroy(engine->contacts);
    dSpaceDestroy(engine->space);
    dWorldDestroy(engine->world);
    free(engine);
}
