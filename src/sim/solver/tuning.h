/* The tuning constants of the contact and joint solver. docs/solver.md explains the methods.
 *
 * None is a length, a mass or a time: each is a ratio, an angle or a count, so a scene behaves
 * alike at any scale. A "radius" is the inner radius of the smaller of two shapes, which is half of
 * the size that `accuracy` goes by. */
#ifndef OHAOSIM_SIM_SOLVER_TUNING_H
#define OHAOSIM_SIM_SOLVER_TUNING_H

/* ---- The error measure ---- */

/* A slow blow on soft rows gets less than settings.h's impact_allowance: this share of how far it
 * would have gone in a tick. */
static const double shock_allowance = 0.12;
/* Rates by the tick: at which the allowance fades, and at which all else about a blow is forgotten.
 */
static const double impact_fading = 0.4, min_fading = 0.02;
/* A step may use this share of an allowance, and the sub-steps aim at the same share of that. */
static const double error_target = 0.8;
/* The narrow phase finds some overlaps only after they have begun, so an overlap may use only this
 * share. Sub-steps that take over forces from the direct method aim at it too, to make no jolt. */
static const double overlap_target = 0.4;
/* The share of an island's turnover of energy that soft rows may lose, over `accuracy`. */
static const double energy_allowance = 0.3;
/* A step that fails is done again, finer, until that has not helped so many times. */
enum { MAX_FUTILE_REFINEMENTS = 4 };

/* ---- The choice of method, and the budget ----
 *
 * Work is counted in visits to one row. The other operations are priced in that unit. */

static const double work_of_product = 2, work_of_collision = 40;
/* An island's tick may take the first, and the second for each item: body, contact or joint. */
static const double tick_budget = 2e7, tick_budget_per_item = 1e5;
/* The direct method may average this share of the budget over many ticks. */
static const double direct_share = 0.005;
/* Sub-stepping saves this share of its own work toward the next try at the direct method. */
static const double repayment = 0.5;
/* Up to so many bodies make a mechanism. More are busy when they are thrown about among contacts,
 * or when half as many contacts slide or turn, and more than this share of them. */
enum { MAX_MECHANISM_BODIES = 8 };
static const double max_moving_share = 0.1;
/* A busy island is sub-stepped unless a direct step takes no more work than this for each item. */
static const double busy_work = 500;
/* A body is heavy beside one that is so many times lighter. Its blow would rebound from soft rows.
 */
static const double heavy_ratio = 10;

/* ---- Rest ---- */

/* A constraint is still below this share of the speed that the loads give in a tick. */
static const double rest_speed = 1e-3;
/* An island that is nearly still is solved to rounding this often, to see if it is at rest. */
enum { TICKS_BETWEEN_RESTS = 4 };
/* Forces hold a body at rest if they balance to this share of the whole island's load. */
static const double rest_rounding = 1.5e-11;

/* ---- The length of a step ---- */

/* To a tick. No part of a step, or share of a budget, is less than one over the first. The second
 * is the most for contacts that are falling or turning, and the last for taut links and meshes. */
enum { MAX_STEPS = 256, MAX_CONTACT_STEPS = 32, MAX_INFEASIBLE_STEPS = 8, MAX_DIRECT_STEPS = 4096 };
/* Direct islands: in one step, the turn of a body at or near a contact and the phase of a taut
 * link's transverse vibration, in radians, and a body's fall from rest, in radii. */
static const double max_direct_turn = 0.1, max_direct_phase = 1, max_direct_fall = 0.05;
/* The travel of a shape along a mesh that it touches, in radii. A mesh has no inside to push from.
 */
static const double max_surface_travel = 0.5;
/* The work of ideal rows in a position stage, as a share of the kinetic energy, over `accuracy`. In
 * an oscillation it is a quarter of the square of a step's phase, and is the error in the energy.
 */
static const double max_ideal_work = 2.5;
/* The direct steps to a tick fall by this share in each, times their ratio to those needed. */
static const double step_fading = 0.0025;
/* The phase of an anchor's or a motor's vibration in a step, in radians, over the root of
 * `accuracy`. */
static const double max_drive_phase = 2;
/* Sub-stepped islands, whose rows are linearised once a step: the turn of a body, in radians, and
 * the travel of one shape past another, in radii. Both are over the root of `accuracy`. */
static const double max_substep_turn = 8, max_substep_travel = 40;
enum { MIN_SUBSTEPS = 4, MAX_SUBSTEPS = 64 }; /* to a step */

/* ---- The direct method ---- */

/* Each loop ends by converging, by stalling so many times, or with the budget. */
enum { MAX_NEWTON_STEPS = 30, RELINEARISATION_STALLS = 2, MULTIPLIER_STALLS = 7 };
/* Penalties, in units of the mass that a row has to move: where they start without friction and
 * with it, and their ceiling. */
static const double smooth_penalty = 1e5, rough_penalty = 100, max_penalty = 1e12;
/* In a loop of joints, each step starts from this share of the last forces. */
static const double kept_stress = 0.5;
/* Alart and Curnier's method takes systems up to this size, and gives up after so many steps. */
enum { MAX_DENSE_UNKNOWNS = 24, MAX_DENSE_STEPS = 8 };
/* There a rigid row yields by this share, so that redundant rows share a load evenly. */
static const double dense_compliance = 1e-6;
/* A point slips when it is faster than this many times the tolerance, and before convergence, than
 * this many times what the last iteration left undone. */
static const double slip_tolerances = 1000, known_slip = 10;

/* ---- Constraints that contradict each other ---- */

/* Bounds on a row's impulse, in units of what gives the whole island the speed that its rows ask
 * for. A motor yields long before what it pushes against. */
static const double motor_strength = 4, rigid_strength = 400;
/* By how many times the energy may grow in one solve: through a drive's leverage, and otherwise. */
static const double max_leverage = 1e4, max_energy_gain = 2;

/* ---- The sub-stepped method ---- */

/* A soft row is a spring of this frequency, in radians a sub-step: about as stiff as one
 * Gauss-Seidel pass can hold. Contacts are heavily damped, so that an overlap throws nothing. */
static const float soft_frequency = 1.05F, contact_damping = 5, joint_damping = 1;
/* The sub-steps to a tick fall by a factor of e over so many, times the root of the mass ratio. */
static const double substep_memory = 100;
/* A step that starts from no contact force is first tried so many times. */
enum { WARM_UP_STEPS = 3 };
/* Soft rows take about so many sub-steps to stop a blow, and pass it on through so many bodies. An
 * impact with restitution takes in no more than those, and no larger island cuts a step at one. */
enum { SHOCK_SPAN = 16 };
/* Undoing a rebound takes iterations of so many passes, and at most as many times the root of the
 * number of bodies. They end once as many again would add only this share to what they have done.
 */
enum { RIGID_PASSES = 8 };
static const float rigid_tolerance = 0.02F;
/* A violation beyond what its load explains is projected away in at least so many passes, and these
 * shares of the rest are pushed out in a tick. */
enum { PROJECTIONS = 3 };
static const double contact_release = 0.25, joint_release = 0.05;
/* A pass that closed a joint wholly would gather a chain's gaps in every other one. */
static const double joint_relaxation = 0.5;
/* A step is repaired only if its rows' own error is no more than so many times too great. */
static const double max_row_excess = 2;
/* A repair takes in the bodies that are so many constraints from a fault, in so many sweeps.
 * If that leaves a joint open, it factorises up to about so many bodies: a part of a net
 * whose edge is held fast has no room to close its gaps. */
enum { REPAIR_RINGS = 2, REPAIR_SWEEPS = 12, EXACT_REPAIR_BODIES = 1000 };
/* Before a contact closes, its shapes are tried as deep as an impact may overlap, so many times. */
enum { MAX_EDGE_LOOKS = 8 };

/* ---- Impacts and overlaps ---- */

/* For one body in one step. What is left is solved with the step, with no bounce. */
enum { MAX_IMPACTS = 256 };
/* A body's flight counts what constraints last gave it, up to this many times its own loads. */
static const double max_reaction = 4;
/* The search for a time of impact: its looks at one pair. */
enum { MAX_IMPACT_LOOKS = 400 };
/* In radii: an overlap that counts as a graze, the gap within which a point counts as touching
 * while its contact bears a load, and the most overlap that one step removes. */
static const double graze_depth = 1e-4, loaded_gap = 0.01, max_correction = 0.1;

#endif
