/* The contacts of soft bodies with rigid shapes, with each other and with themselves.
 *
 * A feature is a particle, an edge or a triangle, thickened by its particles' radii. broad_phase.c
 * lists the pairs that may touch, and filter.c drops those that must not. At each stage
 * narrow_phase.c turns the close pairs into rows, which contacts.c solves and books. Nothing is
 * kept from step to step but what the lazy particles ignore. The arrays are in the stepper's
 * arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_CONTACTS_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_CONTACTS_H

#include "sim/dynamics/soft/closest_point.h"
#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/stepper.h"

struct soft_body;
struct soft_instance;
struct soft_solver;

/* Its corners are among the solver's particles. */
struct soft_feature {
    uint32_t count, corners[3];
};

/* A feature and another, or a feature and a collider. */
struct feature_pair {
    struct soft_feature features[2];
    uint32_t collider; /* NO_INDEX between two features */
    double thickness;  /* m: how far apart their cores stay */
    double size;       /* m: the length that tolerances are fractions of */
    double friction, static_friction;
    bool enclosed; /* the first is inside the closed body that the second belongs to */
    bool lazy;     /* the first is a `lazy` particle */
    bool ignored;

    /* As last measured. */
    bool measured;
    double gap;
    dvec3 normal;
    dvec3 offsets[3]; /* of their corners: see narrow_phase.c */
    uint32_t first_row, row_count;

    /* Since it was listed: the total impulse on the first feature, and where it last acted. */
    dvec3 impulse, point;
};

struct soft_contact {
    uint32_t pair;
    dvec3 weights[2]; /* barycentric, in each feature */
    dvec3 normal;     /* the way that the first is pushed */
    double gap;

    /* In this stage. */
    dvec3 point;          /* on the first feature's core */
    double soft_mobility; /* along any direction */
    double mass;          /* effective, along the normal, with the proxy's included */
    double min_rate;      /* m/s: the least normal velocity allowed */
    double normal_impulse;
    dvec3 friction;
};

/* A BVH over a soft body's elements. It is built in the rest pose, and refitted for each search. */
struct surface_bvh {
    struct bvh tree;
    struct bounds *boxes; /* by element */
    /* By element: a bit for each corner that it owns, and from EDGE_BIT for each edge. */
    uint8_t *owned;
    uint32_t point_count, *points; /* the particles that touch */
    bool fitted;                   /* to the present search */
};

enum { EDGE_BIT = 3 };

/* An element, and the bits of the corners and edges that it owns. */
struct surface_element {
    struct soft_feature feature;
    unsigned owned;
};

/* The straight path that the last search assumed. */
struct predicted_path {
    dvec3 position, velocity;
};

struct proxy_prediction {
    uint32_t body;
    struct predicted_path path;
    double margin, turn; /* m, rad */
};

struct soft_contacts {
    bool possible;
    struct surface_bvh *surface_bvhs;   /* by soft body */
    struct bvh tree;                    /* of the soft bodies */
    struct bounds *bodies;              /* by soft body */
    struct bounds *boxes;               /* by particle */
    struct predicted_path *predictions; /* by particle */
    uint32_t *enclosed_by;              /* by particle: the soft body that it was last found in */
    ARRAY_OF(struct proxy_prediction) proxy_predictions;
    ARRAY_OF(uint64_t) found;
    int searched_stage;
    double horizon; /* s from that stage */

    ARRAY_OF(struct feature_pair) pairs;
    ARRAY_OF(struct soft_contact) rows, old_rows;
    ARRAY_OF(struct touch) touches; /* of this step */

    /* Sorted keys of pair_lazy_key: a lazy particle, and a body that it passes through. */
    ARRAY_OF(uint64_t) ignored, to_ignore;

    /* Of the last step. */
    int64_t touching;
    double max_depth;
    struct overlap deepest;
};

/* contacts.c. These leave a failure set in the stepper's arena. */
void soft_contacts_create(struct soft_solver *solver);
void soft_contacts_begin_step(struct soft_solver *solver);
void soft_contacts_prepare(struct soft_solver *solver);
void soft_contacts_solve(struct soft_solver *solver);
void soft_contacts_credit(struct soft_solver *solver);
void soft_contacts_end_step(struct soft_solver *solver);

/* surface_bvh.c. All but the first are for use during a search. */
void surface_bvh_create(struct stepper *stepper, struct surface_bvh *surface_bvh,
                        const struct soft_body *soft);
const struct bvh *surface_bvh_refit(struct soft_solver *solver,
                                    const struct soft_instance *instance);
struct surface_element surface_bvh_element(const struct soft_solver *solver,
                                           const struct soft_instance *instance, uint32_t index);
bool surface_bvh_encloses(struct soft_solver *solver, const struct soft_instance *instance,
                          dvec3 point);

/* broad_phase.c */
void soft_broad_phase_create(struct soft_solver *solver);
bool soft_broad_phase_is_stale(const struct soft_solver *solver);
void soft_broad_phase_search(struct soft_solver *solver);

/* filter.c. Each of these two lists the pair, if it may touch within the horizon. */
void pair_with_collider(struct soft_solver *solver, struct soft_feature feature, uint32_t index);
void pair_features(struct soft_solver *solver, struct soft_feature first,
                   struct soft_feature second, bool enclosed);
/* The body that stands for a side of a pair: the collider's, or a particle. */
uint32_t pair_body(const struct soft_solver *solver, const struct feature_pair *pair, int side);
uint64_t pair_lazy_key(const struct soft_solver *solver, const struct feature_pair *pair);
/* m: how far a body's particles may leave their predicted paths before a new search. */
double soft_search_margin(const struct soft_body *soft);

/* narrow_phase.c */
struct soft_simplex feature_simplex(const struct soft_solver *solver,
                                    const struct soft_feature *feature);
/* Appends the pair's rows for this stage. */
void soft_narrow_phase(struct soft_solver *solver, uint32_t index);

#endif
