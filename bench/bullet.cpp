/* Bullet as a peer: its discrete world, sequential impulse solver and btSoftBody, as they come. */
#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <btBulletDynamicsCommon.h>

#include <cmath>
#include <memory>
#include <new>
#include <vector>

#include "peer.h"

namespace
{

btVector3 vector_of(const double from[3])
{
    return {btScalar(from[0]), btScalar(from[1]), btScalar(from[2])};
}

btTransform transform_of(const peer_pose &pose)
{
    btVector3 axis = vector_of(pose.orientation + 1);
    btQuaternion turn(axis.x(), axis.y(), axis.z(), btScalar(pose.orientation[0]));
    return btTransform(turn, vector_of(pose.position));
}

std::unique_ptr<btCollisionShape> primitive_of(const peer_shape &shape)
{
    auto radius = btScalar(shape.radius), half_length = btScalar(shape.half_length);
    switch (shape.kind) {
    case PEER_SPHERE:
        return std::make_unique<btSphereShape>(radius);
    case PEER_CAPSULE:
        return std::make_unique<btCapsuleShape>(radius, 2 * half_length);
    case PEER_CYLINDER:
        return std::make_unique<btCylinderShape>(btVector3(radius, half_length, radius));
    case PEER_BOX:
    case PEER_PLANE: /* on Bullet's own planes, which find one point at a time, stacks fall */
    case PEER_HULL:  /* obstacles */
    case PEER_MESH:
        break;
    }
    return std::make_unique<btBoxShape>(vector_of(shape.half_extents));
}

/* Whether the body's one shape can stand for it, with no compound. */
bool is_bare(const peer_body &body)
{
    return body.shape_count == 1 && (body.shapes[0].aligned || body.mass == 0);
}

/* It has no faces: nothing touches it, and their normals would cost Bullet time. */
std::unique_ptr<btSoftBody> soft_body_of(const peer_soft_body &body, btSoftBodyWorldInfo &info)
{
    std::vector<btVector3> positions;
    std::vector<btScalar> masses;
    for (size_t i = 0; i < body.particle_count; i++) {
        positions.push_back(vector_of(body.particles[i].position));
        masses.push_back(btScalar(body.particles[i].mass));
    }
    auto soft = std::make_unique<btSoftBody>(&info, int(body.particle_count), positions.data(),
                                             masses.data());
    for (size_t i = 0; i < body.particle_count; i++)
        soft->m_nodes[int(i)].m_v = vector_of(body.particles[i].velocity);
    for (size_t i = 0; i < body.link_count; i++)
        soft->appendLink(int(body.links[i].a), int(body.links[i].b));
    /* Faster, as a link then seldom waits for the one before it. */
    btSoftBodyHelpers::ReoptimizeLinkOrder(soft.get());
    if (body.iterations)
        soft->m_cfg.piterations = body.iterations;
    soft->setActivationState(DISABLE_DEACTIVATION);
    return soft;
}

/* A small scene is spared setting up the default pools, of 4096 each. */
btDefaultCollisionConstructionInfo pools_for(const peer_scene &scene)
{
    btDefaultCollisionConstructionInfo pools;
    int size = btMin(pools.m_defaultMaxPersistentManifoldPoolSize, 8 * int(scene.body_count + 1));
    pools.m_defaultMaxPersistentManifoldPoolSize = size;
    pools.m_defaultMaxCollisionAlgorithmPoolSize = size;
    return pools;
}

peer_motion motion_of(const btVector3 &position, const btQuaternion &turn,
                      const btVector3 &velocity, const btVector3 &angular_velocity)
{
    peer_motion motion{{{}, {turn.w(), turn.x(), turn.y(), turn.z()}}, {}, {}};
    for (int axis = 0; axis < 3; axis++) {
        motion.pose.position[axis] = position[axis];
        motion.velocity[axis] = velocity[axis];
        motion.angular_velocity[axis] = angular_velocity[axis];
    }
    return motion;
}

} // namespace

struct engine {
    explicit engine(const peer_scene &scene)
        : dt(btScalar(scene.dt)), configuration(pools_for(scene))
    {
        world.setGravity(vector_of(scene.gravity));
        for (size_t i = 0; i < scene.body_count; i++)
            add_body(scene.bodies[i]);
        for (size_t i = 0; i < scene.joint_count; i++)
            add_joint(scene.joints[i]);
        if (scene.soft.particle_count) {
            world.getWorldInfo().m_gravity = world.getGravity();
            soft = soft_body_of(scene.soft, world.getWorldInfo());
            world.addSoftBody(soft.get());
        }
    }

    /* A body must be rid of its joints before it is destroyed. */
    ~engine()
    {
        for (const auto &joint : joints)
            world.removeConstraint(joint.get());
    }

    /* With no sub-steps allowed, Bullet takes one step of just this length. */
    void step()
    {
        world.stepSimulation(dt, 0);
    }

    peer_motion motion(size_t index) const
    {
        if (index >= bodies.size()) {
            const btSoftBody::Node &node = soft->m_nodes[int(index - bodies.size())];
            return motion_of(node.m_x, btQuaternion::getIdentity(), node.m_v, {0, 0, 0});
        }
        const btRigidBody &body = *bodies[index];
        return motion_of(body.getCenterOfMassPosition(), body.getOrientation(),
                         body.getLinearVelocity(), body.getAngularVelocity());
    }

  private:
    btCollisionShape *keep(std::unique_ptr<btCollisionShape> shape)
    {
        shapes.push_back(std::move(shape));
        return shapes.back().get();
    }

    /* A compound is slower, so a body has one only if it must. */
    btCollisionShape *shape_of(const peer_body &body)
    {
        if (is_bare(body))
            return keep(primitive_of(body.shapes[0]));
        auto compound = std::make_unique<btCompoundShape>();
        for (size_t i = 0; i < body.shape_count; i++)
            compound->addChildShape(transform_of(body.shapes[i].pose),
                                    keep(primitive_of(body.shapes[i])));
        return keep(std::move(compound));
    }

    void add_body(const peer_body &body)
    {
        btRigidBody::btRigidBodyConstructionInfo info(btScalar(body.mass), nullptr, shape_of(body),
                                                      vector_of(body.moments));
        info.m_startWorldTransform = transform_of(body.start.pose);
        if (is_bare(body))
            info.m_startWorldTransform *= transform_of(body.shapes[0].pose);
        /* Bullet multiplies two bodies' coefficients, so their roots give the geometric mean. */
        info.m_friction = btScalar(std::sqrt(body.friction));
        bodies.push_back(std::make_unique<btRigidBody>(info));

        btRigidBody *added = bodies.back().get();
        added->setLinearVelocity(vector_of(body.start.velocity));
        added->setAngularVelocity(vector_of(body.start.angular_velocity));
        if (body.mass > 0)
            added->setActivationState(DISABLE_DEACTIVATION);
        if (body.collides)
            world.addRigidBody(added);
        else
            world.addRigidBody(added, 0, 0);
    }

    void add_joint(const peer_joint &joint)
    {
        btRigidBody &a = *bodies[joint.a];
        btRigidBody &b = joint.to_world ? btTypedConstraint::getFixedBody() : *bodies[joint.b];
        btVector3 anchor = vector_of(joint.anchor);
        joints.push_back(std::make_unique<btPoint2PointConstraint>(
            a, b, a.getWorldTransform().invXform(anchor), b.getWorldTransform().invXform(anchor)));
        world.addConstraint(joints.back().get(), !joint.collide && !joint.to_world);
    }

    /* Each must outlive those below it. */
    btScalar dt;
    std::vector<std::unique_ptr<btCollisionShape>> shapes;
    std::vector<std::unique_ptr<btRigidBody>> bodies;
    std::vector<std::unique_ptr<btTypedConstraint>> joints;
    std::unique_ptr<btSoftBody> soft;
    btSoftBodyRigidBodyCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broad_phase;
    btSequentialImpulseConstraintSolver solver;
    btSoftRigidDynamicsWorld world{&dispatcher, &broad_phase, &solver, &configuration};
};

const char *engine_obstacle(const peer_scene *scene)
{
    if (peer_bounces(scene))
        return "restitution";
    if (scene->mjcf || peer_has_kinematic_body(scene))
        return "an MJCF file or a kinematic body";
    if (peer_has_shape(scene, PEER_HULL) || peer_has_shape(scene, PEER_MESH) ||
        !peer_has_only_pins(scene))
        return "hulls, meshes, hinges or joint limits";
    return nullptr;
}

engine *engine_create(const peer_scene *scene)
{
    try {
        return new engine(*scene);
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

void engine_step(engine *engine)
{
    engine->step();
}

peer_motion engine_motion(const engine *engine, size_t body)
{
    return engine->motion(body);
}

void engine_free(engine *engine)
{
    delete engine;
}
