#include "sim/keys/finding.h"

#include <assert.h>
#include <string.h>

const char *const severity_names[] = {"note", "warning", "error", "never", NULL};

const char *const finding_names[FINDING_COUNT + 1] = {
    [FINDING_ONE_SIDED_FORCE] = "one-sided-force",
    [FINDING_DOUBLE_GRAVITY] = "double-gravity",
    [FINDING_ENERGY_INJECTION] = "energy-injection",
    [FINDING_UNSTABLE_STEP] = "unstable-step",
    [FINDING_DIVERGED] = "diverged",
    [FINDING_STACKED_GRAVITY] = "stacked-gravity",
    [FINDING_EMPTY_TARGETS] = "empty-targets",
    [FINDING_ENERGY_DRIFT] = "energy-drift",
    [FINDING_MOMENTUM_DRIFT] = "momentum-drift",
    [FINDING_UNCONVERGED] = "unconverged",
    [FINDING_DURATION_ROUNDED] = "duration-rounded",
    [FINDING_LOCKED_VELOCITY] = "locked-velocity",
    [FINDING_TIME_SCALE] = "time-scale",
    [FINDING_NO_AREA] = "no-area",
    [FINDING_MESH_MENDED] = "mesh-mended",
    [FINDING_MESH_NOT_CONVEX] = "mesh-not-convex",
    [FINDING_INERTIA_MENDED] = "inertia-mended",
    [FINDING_INERTIA_FROM_SHAPES] = "inertia-from-shapes",
    [FINDING_INITIAL_OVERLAP] = "initial-overlap",
    [FINDING_DEEP_PENETRATION] = "deep-penetration",
    [FINDING_JOINT_GAP] = "joint-gap",
    [FINDING_SOLVER_UNCONVERGED] = "solver-unconverged",
    [FINDING_IMPOSSIBLE_BUOYANCY] = "impossible-buoyancy",
    [FINDING_LOST_IMPULSE] = "lost-impulse",
    [FINDING_FORCE_MISMATCH] = "force-mismatch",
    [FINDING_NOTHING_AUDITED] = "nothing-audited",
    [FINDING_TUNNELLING] = "tunnelling",
    [FINDING_MASS_MISMATCH] = "mass-mismatch",
    [FINDING_CONTACT_MISMATCH] = "contact-mismatch",
    [FINDING_LINGERING_FORCE] = "lingering-force",
    [FINDING_MISSING_GYROSCOPIC] = "missing-gyroscopic",
    [FINDING_CREEP] = "creep",
    [FINDING_OTHER_CONVENTION] = "other-convention",
    [FINDING_UNDECLARED_FORCE] = "undeclared-force",
    [FINDING_DROPPED_FORCE] = "dropped-force",
    [FINDING_INCONSISTENT_VELOCITY] = "inconsistent-velocity",
    [FINDING_FORCE_CLOCK] = "force-clock",
    [FINDING_UNEVEN_GRAVITY] = "uneven-gravity",
    [FINDING_QUIRK_ACTIVE] = "quirk-active",
    [FINDING_UNDECIDED] = "undecided",
    [FINDING_VERLET_FALLBACK] = "verlet-fallback",
    [FINDING_IDLE_EVENT] = "idle-event",
    [FINDING_SERIES_CUT] = "series-cut",
};

const struct finding_kind finding_kinds[FINDING_COUNT] = {
    [FINDING_ONE_SIDED_FORCE] = {SEVERITY_ERROR,
                                 "A force between dynamic bodies delivers impulses, or angular "
                                 "impulses, that do not cancel. It makes momentum from nothing.",
                                 "Apply the equal and opposite force to the other end. If that end "
                                 "should not move, make it static."},
    [FINDING_DOUBLE_GRAVITY] =
        {SEVERITY_ERROR,
         "A body takes two uniform gravities that point the same way. A force of type gravity is "
         "added to the world's, which is on by default.",
         "Remove the force, or set world.gravity to [0, 0, 0]."},
    [FINDING_ENERGY_INJECTION] =
        {SEVERITY_ERROR,
         "A damper or a drag does net positive work, judged on the velocity relative to its other "
         "end or to the flow.",
         "Give its coefficient a positive sign: the law already opposes the motion."},
    [FINDING_UNSTABLE_STEP] =
        {SEVERITY_ERROR,
         "A stiffness or a drag is beyond what the integrator can hold at this dt, so errors grow "
         "with every tick.",
         "Shorten world.dt, soften the force, or set world.integrator to implicit_euler."},
    [FINDING_DIVERGED] = {SEVERITY_ERROR,
                          "The state is no longer finite. The run stops at its last finite tick, "
                          "and keeps its frames.",
                          "Look for an unstable step, a division by zero in an expression, or two "
                          "attracting bodies at one place."},
    [FINDING_STACKED_GRAVITY] =
        {SEVERITY_WARNING,
         "The default world gravity was left on under point_gravity or mutual_gravity, or another "
         "force equals a body's weight.",
         "Set world.gravity to [0, 0, 0]. If both are meant, give world.gravity explicitly, or "
         "list the code in diagnostics.allow."},
    [FINDING_EMPTY_TARGETS] = {SEVERITY_WARNING,
                               "A force reaches no dynamic body, or a glob matches nothing.",
                               "Check the glob, or name a dynamic body. An empty list of targets "
                               "means none; leave the key out for every body."},
    [FINDING_ENERGY_DRIFT] =
        {SEVERITY_WARNING,
         "The energy that the ledger cannot explain is more than diagnostics.energy_tolerance of "
         "the greatest kinetic energy so far.",
         "Shorten world.dt, or choose an integrator of higher order. With a custom force, check "
         "that it is minus the gradient of its potential. With contacts or joints, lower "
         "world.solver.accuracy."},
    [FINDING_MOMENTUM_DRIFT] =
        {SEVERITY_WARNING,
         "The momentum or angular momentum that the ledger cannot explain is more than "
         "diagnostics.momentum_tolerance of the most that the bodies have carried.",
         "Shorten world.dt, or use verlet, which keeps both to rounding."},
    [FINDING_INITIAL_OVERLAP] = {SEVERITY_WARNING,
                                 "Two bodies start inside each other. They are moved apart over "
                                 "some ticks, with no change in their velocities.",
                                 "Move them apart. If they should not collide, list them in "
                                 "no_collide or give them layers."},
    [FINDING_DEEP_PENETRATION] = {SEVERITY_WARNING,
                                  "The solver did not hold a contact: two bodies overlap by more "
                                  "than a quarter of the smaller's thickness.",
                                  "Look for a body that is crushed between two that cannot yield. "
                                  "Otherwise lower world.solver.accuracy or shorten world.dt."},
    [FINDING_JOINT_GAP] =
        {SEVERITY_WARNING,
         "The solver did not hold a joint: it is out of place by more than a "
         "fifth of its size, or of a radian.",
         "Look for joints, limits or kinematic bodies that ask for the impossible. Otherwise lower "
         "world.solver.accuracy or shorten world.dt."},
    [FINDING_SOLVER_UNCONVERGED] =
        {SEVERITY_WARNING,
         "Contacts and joints contradict each other, or could not be held to world.solver.accuracy "
         "within a tick's budget of work. The run goes on with bounded impulses.",
         "Look for joints that cannot all hold, a body that is crushed between two that cannot "
         "yield, or a blocked motor with no max_torque or max_force. If the scene is possible, "
         "shorten world.dt or raise world.solver.accuracy."},
    [FINDING_IMPOSSIBLE_BUOYANCY] =
        {SEVERITY_ERROR,
         "The lift on a body is more than the weight of the fluid that its whole volume displaces.",
         "Take the displaced volume from the body's shape, not from its mass or its bounds."},
    [FINDING_LOST_IMPULSE] =
        {SEVERITY_ERROR,
         "An event asked for an impulse, and the body's momentum did not change by it.",
         "Apply the impulse to the body that is being stepped, before the step. A body must be "
         "dynamic and enabled to take one."},
    [FINDING_FORCE_MISMATCH] =
        {SEVERITY_ERROR,
         "In an audit, a declared source acts with a gain other than 1, and no more telling code "
         "fits.",
         "Compare the engine's coefficient, and its units, with the scene's."},
    [FINDING_NOTHING_AUDITED] =
        {SEVERITY_ERROR, "An audit could check nothing about a dynamic body.",
         "Record every dynamic body for three frames or more, with its orientation if it turns."},
    [FINDING_TUNNELLING] =
        {SEVERITY_ERROR, "In an audit, a body passes through one that it should collide with.",
         "Switch on the engine's continuous collision detection, or shorten its step. Check that "
         "the two bodies may collide there."},
    [FINDING_MASS_MISMATCH] =
        {SEVERITY_ERROR,
         "In an audit, a body responds to its forces or torques as if it had another mass or "
         "inertia.",
         "Give the engine the mass and inertia themselves. Many compute them from a default "
         "density, or from a bounding box."},
    [FINDING_CONTACT_MISMATCH] =
        {SEVERITY_ERROR,
         "In an audit, the restitution or the friction of two bodies is not the scene's.",
         "Compare the engine's coefficients with the scene's, and its rule for combining those of "
         "two materials."},
    [FINDING_LINGERING_FORCE] =
        {SEVERITY_ERROR, "In an audit, a force acts before its start or after its stop.",
         "Clear the force when it should end. Some engines keep an applied force until it is "
         "reset."},
    [FINDING_MISSING_GYROSCOPIC] =
        {SEVERITY_ERROR,
         "In an audit, a tumbling body keeps its angular velocity, where it should keep its "
         "angular momentum.",
         "Switch on the engine's gyroscopic torque."},
    [FINDING_CREEP] = {SEVERITY_WARNING,
                       "In an audit, a contact slips although friction should hold it.",
                       "Stiffen the engine's friction, or switch on its pass that removes slip."},
    [FINDING_OTHER_CONVENTION] =
        {SEVERITY_ERROR,
         "A recording fits the scene if it is read in another way: with another up axis, unit, "
         "order of quaternion or frame of spin.",
         "Give the option that the message names."},
    [FINDING_UNDECLARED_FORCE] = {SEVERITY_WARNING,
                                  "In an audit, something acts that the scene does not declare: a "
                                  "damping, a drag or a constant force.",
                                  "Look for an engine's default, such as its damping, and set that "
                                  "to zero; or declare it in the scene."},
    [FINDING_DROPPED_FORCE] =
        {SEVERITY_WARNING, "A force's law asks for a load on a body, and the body does not get it.",
         "Look for a threshold below which forces are ignored, and remove it: a small force on a "
         "light body is not small."},
    [FINDING_INCONSISTENT_VELOCITY] =
        {SEVERITY_WARNING,
         "A recorded velocity disagrees with the change in position, in a tick with no impact or "
         "event.",
         "Record the body's true velocity, with no clamp. Until then, trust the positions."},
    [FINDING_FORCE_CLOCK] =
        {SEVERITY_WARNING,
         "A force that varies in time gives different values for the same place and time.",
         "Let the force read the world's clock. One that counts its own calls runs faster with "
         "each body that it acts on."},
    [FINDING_UNEVEN_GRAVITY] =
        {SEVERITY_WARNING,
         "Uniform gravity differs between bodies, though none sets gravity_scale or gravity.",
         "Put gravity in world.gravity, which reaches every body whenever it is enabled. If the "
         "difference is meant, list the code in diagnostics.allow."},
    [FINDING_QUIRK_ACTIVE] =
        {SEVERITY_NOTE,
         "The scene switches on a fault of the OHAO engine, and that changes something in it.",
         "Remove it from quirks for the right physics."},
    [FINDING_UNDECIDED] =
        {SEVERITY_NOTE,
         "An audit's recording cannot tell what a source does: it never acts, the body is always "
         "in contact, or another source looks just the same.",
         "Record a longer or more varied flight, or run the sources one at a time."},
    [FINDING_VERLET_FALLBACK] =
        {SEVERITY_NOTE,
         "The scene's integrator does not work with contacts, joints or soft bodies, so "
         "verlet steps each group of bodies while it has one.",
         "If the bodies should not collide, give them collides_with: []."},
    [FINDING_SERIES_CUT] = {SEVERITY_ERROR,
                            "A metric with `each` took more values than it has room for, and holds "
                            "only the first of them.",
                            "Raise its max_values, or narrow it with from and to."},
    [FINDING_IDLE_EVENT] = {SEVERITY_NOTE,
                            "An event's time is at or after the run's end. It acts before the step "
                            "from its tick, and there is none.",
                            "Lengthen the run, or bring the event forward."},
    [FINDING_UNCONVERGED] =
        {SEVERITY_NOTE,
         "The adaptive or implicit integrator could not meet its tolerance in some tick, and went "
         "on with short fixed steps.",
         "Smooth any force that jumps, as with tanh(v/0.001) for sign(v), or shorten world.dt."},
    [FINDING_DURATION_ROUNDED] =
        {SEVERITY_NOTE,
         "The duration is not a whole number of ticks, and was rounded to the nearest.",
         "Give world.ticks, or a dt that divides the duration."},
    [FINDING_LOCKED_VELOCITY] =
        {SEVERITY_NOTE,
         "A body's initial velocity has a part along an axis that is locked, which is dropped.",
         "Remove that part of the velocity, or the lock."},
    [FINDING_TIME_SCALE] = {SEVERITY_NOTE,
                            "A body's clock runs at another rate than the world's, so what passes "
                            "between it and other bodies is not conserved.",
                            "Leave time_scale at 1 where conservation matters."},
    [FINDING_NO_AREA] =
        {SEVERITY_NOTE,
         "A fluid_drag takes each body's area from its shape, and a point mass has none.",
         "Give the body a shape, or the force an area."},
    [FINDING_MESH_MENDED] = {SEVERITY_NOTE,
                             "A mesh was inside out, or had triangles that faced the wrong way, "
                             "had no area or were there twice. It was mended as it was read.",
                             "Repair the mesh in the tool that made it."},
    [FINDING_INERTIA_MENDED] =
        {SEVERITY_NOTE,
         "A link's inertia is one that no body of its mass can have. The nearest possible one is "
         "used.",
         "Correct it in the model: no principal moment may exceed the sum of the other two."},
    [FINDING_INERTIA_FROM_SHAPES] = {SEVERITY_NOTE,
                                     "A link has mass and an inertia of zero. It takes the inertia "
                                     "of its collision shapes, filled evenly.",
                                     "Give the link its true inertia in the model."},
    [FINDING_MESH_NOT_CONVEX] =
        {SEVERITY_NOTE,
         "It is never raised, since a mesh collides as its own surface. Scenes may still name it.",
         "Remove it from the scene."},
};

bool finding_raise(struct finding *finding, int64_t tick)
{
    if (finding->count++ > 0)
        return false;
    finding->tick = tick;
    return true;
}

void finding_name(struct named_indices *indices, uint32_t index)
{
    assert(indices->count <= FINDING_MAX_NAMED);
    for (size_t i = 0; i < indices->count; i++)
        if (indices->items[i] == index)
            return;
    if (index != NO_INDEX && indices->count < FINDING_MAX_NAMED)
        indices->items[indices->count++] = index;
}

enum severity finding_severity(enum finding_code code, const struct diagnostics_settings *settings)
{
    assert(code < FINDING_COUNT);
    return settings->allow >> code & 1 ? SEVERITY_NOTE : finding_kinds[code].severity;
}

static const struct key keys[] = {
    {KEY(KEY_FLAGS, struct diagnostics_settings, allow), .choices = finding_names,

     .help = "Findings that are meant, and are reported as notes"},
    {KEY(KEY_NUMBER, struct diagnostics_settings, energy_tolerance), .range = RANGE_NOT_NEGATIVE,
     .fallback = 0.01,
     .help = "For energy-drift, as a share of the greatest kinetic energy so far"},
    {KEY(KEY_NUMBER, struct diagnostics_settings, momentum_tolerance), .range = RANGE_NOT_NEGATIVE,
     .fallback = 0.01,
     .help = "For momentum-drift, as a share of the most that the bodies have carried"},
    {0},
};

const struct key_table diagnostics_table = {
    .name = "diagnostics",
    .summary = "How strict the findings are.",
    .example = "{allow: [stacked-gravity], energy_tolerance: 0.001}",
    .size = sizeof(struct diagnostics_settings),
    .keys = keys,
};

void setup_note(struct setup *setup, enum finding_code code, const char *format, ...)
{
    assert(code < FINDING_COUNT);
    struct note *note = &setup->notes[code];
    if (note->count++ > 0)
        return;
    char message[FINDING_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_list_into(message, sizeof message, format, arguments);
    va_end(arguments);
    /* A failure stays set in the arena, where the loader finds it. */
    note->message = arena_copy_text(setup->arena, message, strlen(message));
}
