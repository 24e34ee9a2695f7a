/* The tuning constants of the contact and joint solver. docs/solver.md explains the methods.
 *
 * None is a length, a mass or a time: each is a ratio, an angle or a count, so a scene behaves
 * alike at any scale. A "radius" is the inner radius of the smaller of two shapes, which is half of
 * the width that `accuracy` is a fraction of. */
#ifndef OHAOSIM_SIM_SOLVER_TUNING_H
#define OHAOSIM_SIM_SOLVER_TUNING_H

/* ---- The error measure ---- */

/* An impact at speed u on soft rows may leave an overlap of this times u dt, up to settings.h's
 * impact_allowance. */
static const double soft_impact_allowance = 0.12;
/* Decay rates per tick: of an impact's allowance, and of all else that is remembered of it. */
static const double impact_fading = 0.4, min_fading = 0.02;
/* A step may use this fraction of an allowance, and the sub-steps aim at the same fraction of
 * that. */
static const double error_target = 0.8;
/* The narrow phase finds some overlaps late, so an overlap may use only this fraction. Sub-steps
 * that take over from the direct method aim at it too, so that the switch causes no jolt. */
static const double overlap_target = 0.4;
/* Soft rows may lose this times `accuracy` of an island's energy turnover. */
static const double energy_allowance = 0.3;
/* A step that fails is repeated more finely, until this many repeats have not helped. */
enum { MAX_FUTILE_REFINEMENTS = 4 };

/* ---- The choice of method, and the budget ----
 *
 * Work is counted in visits to one row. The other operations are priced in that unit. */

static const double work_of_product = 2, work_of_collision = 40;
/* That of a pair with a dynamic mesh. */
static const double work_of_mesh_collision = 2000;
/* An island's budget for a tick: a constant, and a term for each body, contact and joint. */
static const double tick_budget = 2e7, tick_budget_per_item = 1e5;
/* The direct method may average this fraction of the budget over many ticks. */
static const double direct_share = 0.005;
/* Sub-stepping reduces the direct method's debt by this fraction of its own work. */
static const double repayment = 0.5;
/* An island of up to this many bodies is a mechanism. A larger one is busy if its bodies collide,
 * or if the contacts that slide or turn are more than half this number and more than
 * max_moving_share of all. */
enum { MAX_MECHANISM_BODIES = 8 };
static const double max_moving_share = 0.1;
/* A busy island is sub-stepped unless a direct step takes no more work than this for each item. */
static const double busy_work = 500;
/* The mass ratio from which a body counts as heavy. Its impact would rebound from soft rows. */
static const double heavy_ratio = 10;

/* ---- Rest ---- */

/* A constraint is at rest below this fraction of the speed that the loads give in a tick. */
static const double rest_speed = 1e-3;
/* An island that is nearly still is solved to rounding this often, to see if it is at rest. */
enum { TICKS_BETWEEN_RESTS = 4 };
/* Forces hold a body at rest if they balance to this fraction of the whole island's load. */
static const double rest_rounding = 1.5e-11;

/* ---- The length of a step ---- */

/* Steps per tick. 1 / MAX_STEPS is also the least fraction of a step or of a budget. The others are
 * the limits for contacts that fall or turn, for infeasible joints, and for taut links and
 * meshes. */
enum { MAX_STEPS = 256, MAX_CONTACT_STEPS = 32, MAX_INFEASIBLE_STEPS = 8, MAX_DIRECT_STEPS = 4096 };
/* Direct islands: in one step, the turn of a body at or near a contact and the phase of a taut
 * link's transverse vibration, in radians, and a body's fall from rest, in radii. */
static const double max_direct_turn = 0.1, max_direct_phase = 1, max_direct_fall = 0.05;
/* How far a shape may move along a mesh in a step, in radii. A mesh has no inside to push it out
 * of. */
static const double max_surface_travel = 0.5;
/* Rows that should do no work may do this times `accuracy` times the kinetic energy in a position
 * stage. For an oscillation that ratio is (omega h)^2 / 4, the relative error in the energy. */
static const double max_ideal_work = 2.5;
/* In each tick the number of direct steps n falls by the fraction step_fading n / n_needed. */
static const double step_fading = 0.0025;
/* In radians or joint sizes: how far a servo whose target jumps may throw its joint in a step. */
static const double max_servo_move = 0.05;
/* A gear that is out of phase slips back by this many `accuracy`s of its motion. */
static const double gear_recovery = 1;

/* For an anchor or a motor that oscillates, omega h <= max_drive_phase sqrt(accuracy). */
static const double max_drive_phase = 2;
/* Sub-stepped islands, whose rows are linearised once a step: in a step, the turn of a body in
 * radians, and the travel of one shape past another in radii. Both are multiplied by
 * sqrt(accuracy). */
static const double max_substep_turn = 8, max_substep_travel = 40;
/* Those limits are doubled if fewer than this fraction of the contacts would divide the tick. */
static const double max_fast_share = 0.02;
enum { MIN_SUBSTEPS = 4, MAX_SUBSTEPS = 64 }; /* per step */

/* ---- The direct method ---- */

/* Each loop ends when it converges, reaches its limit here, or exhausts the budget. */
enum { MAX_NEWTON_STEPS = 30, RELINEARISATION_STALLS = 2, MULTIPLIER_STALLS = 7 };
/* Penalties, in units of the mass that a row has to move: the first value without friction and with
 * it, and the ceiling. */
static const double frictionless_penalty = 1e5, friction_penalty = 100, max_penalty = 1e12;
/* The least share of a ballast that stays in Newton's matrix. Each outer iteration leaves about
 * that share of the ballast's effect. */
static const double min_kept_ballast = 1e-6;
/* In a loop of joints, each step starts from this fraction of the last forces. */
static const double self_stress_decay = 0.5;
/* Alart and Curnier's method: the most unknowns, and the most Newton steps. */
enum { MAX_DENSE_UNKNOWNS = 24, MAX_DENSE_STEPS = 8 };
/* Its relative regularisation, which makes redundant rows share a load evenly. */
static const double dense_compliance = 1e-6;
/* The most passes of the active set on a tree of joints. */
enum { MAX_TREE_PASSES = 8 };
/* A point slips if it is faster than slip_tolerances times the tolerance, or before convergence,
 * than known_slip times the last iteration's residual. */
static const double slip_tolerances = 1000, known_slip = 10;

/* ---- Constraints that contradict each other ---- */

/* Bounds on a row's impulse, in units of the island's mass times the speed that its rows ask for. A
 * motor yields long before what it pushes against. */
static const double motor_strength = 4, rigid_strength = 400;
/* The factor by which the energy may grow in one solve: through a drive's leverage, and
 * otherwise. */
static const double max_leverage = 1e4, max_energy_gain = 2;

/* ---- The sub-stepped method ---- */

/* A soft row is a damped spring with omega h = soft_frequency, about as stiff as one Gauss-Seidel
 * pass can solve. The others are damping ratios: contacts are overdamped, so that an overlap throws
 * nothing. */
static const float soft_frequency = 1.05F, contact_damping = 5, joint_damping = 1;
/* In radians: a sub-step skips a joint's limit that is farther away than this. */
static const float limit_reach = 0.05F;
/* The sub-steps per tick fall by a factor of e in substep_memory times as many sub-steps as a wave
 * takes to cross the island. That is the root of its mass ratio; or, if less, the root of its sag
 * over the fall in a sub-step, which counts as at least min_load_ratio. */
static const double substep_memory = 100, min_load_ratio = 64;
/* A step that has no forces for a warm start is first solved this many times to find them. */
enum { WARM_UP_STEPS = 3 };
/* Soft rows take about this many sub-steps to stop an impact, and pass it through as many bodies.
 * It also limits the bodies in a sub-stepped island's impact, and in an island that cuts its steps
 * at impacts. */
enum { SHOCK_SPAN = 16 };
/* Removing a rebound takes up to RIGID_PASSES sqrt(bodies) iterations, of RIGID_PASSES passes each.
 * It ends once as many iterations again would add only rigid_tolerance of the correction so far. */
enum { RIGID_PASSES = 8 };
static const float rigid_tolerance = 0.02F;
/* A violation beyond what its load explains is projected away in at least this many passes. Of the
 * rest, the fractions below are released in each tick. */
enum { PROJECTIONS = 3 };
static const double contact_release = 0.25, joint_release = 0.05;
/* Under-relaxation: a pass that closed each joint fully would move a chain's gaps into every second
 * one. */
static const double joint_relaxation = 0.5;
/* A step is repaired only if its rows' own error is at most this many times the bound. */
static const double max_row_excess = 2;
/* Among n bodies, an error of up to repair_growth sqrt(n) times the bound is repaired, unless that
 * is more than max_repair_depth of a width. */
static const double repair_growth = 2, max_repair_depth = 0.25;
/* Even during an impact, an overlap of this times `accuracy` is repaired at the end of a tick. */
static const double max_closing_overlap = 1.9;
/* A repair moves the bodies within REPAIR_RINGS constraints of a violation, in REPAIR_SWEEPS
 * sweeps. If a joint is still open, it factorises about EXACT_REPAIR_BODIES bodies, since a small
 * part of a net with a fixed border has no room to close its gaps. */
enum { REPAIR_RINGS = 2, REPAIR_SWEEPS = 12, EXACT_REPAIR_BODIES = 1000 };
/* Ballast is cancelled to this fraction of the step's greatest change of velocity. */
static const double relief_tolerance = 1e-3;
/* The most probes of one contact for a ghost collision. */
enum { MAX_GHOST_PROBES = 8 };

/* ---- Impacts and overlaps ---- */

/* Per body and step. Further impacts are solved with the step, with no restitution. */
enum { MAX_IMPACTS = 256 };
/* A ballistic path includes the body's last constraint force, up to this many times its own
 * loads. */
static const double max_reaction = 4;
/* In radii: the approach in a step beyond which soft rows are not trusted to stop an impact. A mesh
 * is thin beside its reach, so its turning overstates its approach. */
static const double max_soft_approach = 2, max_soft_mesh_approach = 10;
/* The most iterations of conservative advancement for one pair. */
enum { MAX_ADVANCEMENTS = 400 };
/* In radii: an overlap that counts as a graze, the gap within which a point counts as touching
 * while its contact bears a load, and the most overlap that one step removes. */
static const double graze_depth = 1e-4, loaded_gap = 0.01, max_correction = 0.1;

#endif
