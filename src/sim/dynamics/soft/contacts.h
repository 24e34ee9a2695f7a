/* Brushes: the contacts of soft bodies, with rigid shapes, each other and themselves.
 *
 * A feature is a particle, an edge or a triangle, as thick as its particles. nearby.c lists the
 * pairs that may meet, and lists them again if anything strays from its expected path. At each
 * stage meet.c turns those that have come close into rows, and brushes.c solves and books these.
 * Nothing is kept from step to step but what the lazy particles ignore. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_CONTACTS_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_CONTACTS_H

#include "sim/dynamics/soft/nearest.h"
#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/stepper.h"

struct soft_body;
struct soft_member;
struct soft_solver;

/* Its corners are among the solver's particles. */
struct feature {
    uint32_t count, corners[3];
};

/* A feature and another, or a feature and a collider. */
struct neighbours {
    struct feature features[2];
    uint32_t collider; /* NO_INDEX between two features */
    double thickness;  /* m: how far apart their cores stay */
    double size;       /* m: what tolerances are shares of */
    double friction, static_friction;
    bool buried; /* the first is inside the body that the second encloses */
    bool lazy;   /* the first is */
    bool ignored;

    /* As last measured. */
    bool measured;
    double gap;
    dvec3 normal;
    dvec3 offsets[3]; /* of their corners: see meet.c */
    uint32_t first_row, row_count;

    /* Since it was listed: on the first feature, and where that was last. */
    dvec3 impulse, point;
};

struct soft_contact {
    uint32_t pair;
    dvec3 weights[2]; /* of each feature's corners */
    dvec3 normal;     /* the way that the first is pushed */
    double gap;

    /* In this stage. */
    dvec3 point;          /* on the first feature's core */
    double soft_mobility; /* along any direction */
    double mass;          /* along the normal, the guest's too */
    double min_rate;      /* at which its gap may grow */
    double push;
    dvec3 friction;
};

/* A soft body's elements, for finding what is near them. */
struct surface_bvh {
    struct bvh tree;
    struct bounds *boxes; /* by element */
    uint8_t *
        owned; /* by element: a bit for each corner, and from bit 3 each edge, that it stands for */
    uint32_t point_count, *points; /* the particles that touch */
    bool fitted;                   /* to the present search */
};

enum { EDGE_BIT = 3 };

/* An element, and the features that it stands for. */
struct piece {
    struct feature whole;
    unsigned owned;
};

/* Where something was expected to go. */
struct prospect {
    dvec3 position, velocity;
};

struct rigid_proxy_prospect {
    uint32_t body;
    struct prospect path;
    double leeway, turn; /* m, rad */
};

struct soft_contacts {
    bool possible;
    struct surface_bvh *surface_bvhs; /* by soft body */
    struct bvh tree;                  /* of the soft bodies */
    struct bounds *bodies;            /* by soft body */
    struct bounds *boxes;             /* by particle */
    struct prospect *prospects;       /* by particle */
    uint32_t *burials;                /* by particle: the soft body that it was last found in */
    ARRAY_OF(struct rigid_proxy_prospect) rigid_proxy_prospects;
    ARRAY_OF(uint64_t) found;
    int searched_stage;
    double horizon; /* s from that stage */

    ARRAY_OF(struct neighbours) pairs;
    ARRAY_OF(struct soft_contact) rows, old_rows;
    ARRAY_OF(struct touch) touches; /* of this step */

    /* Ascending: a lazy particle, above the body or soft body that it has yielded to. */
    ARRAY_OF(uint64_t) ignored, to_ignore;

    /* Of the last step. */
    int64_t touching;
    double max_depth;
    struct overlap deepest;
};

/* brushes.c. Memory that ran out is left set in the stepper's arena. */
void soft_contacts_create(struct soft_solver *solver);
void soft_contacts_begin_step(struct soft_solver *solver);
void soft_contacts_prepare(struct soft_solver *solver);
void soft_contacts_solve(struct soft_solver *solver);
void soft_contacts_credit(struct soft_solver *solver);
void soft_contacts_end_step(struct soft_solver *solver);

/* hide.c. All but the first are for use during a search. */
void surface_bvh_create(struct stepper *stepper, struct surface_bvh *surface_bvh,
                        const struct soft_body *soft);
const struct bvh *surface_bvh_bvh(struct soft_solver *solver, const struct soft_member *member);
struct piece surface_bvh_piece(const struct soft_solver *solver, const struct soft_member *member,
                               uint32_t index);
bool surface_bvh_encloses(struct soft_solver *solver, const struct soft_member *member,
                          dvec3 point);

/* nearby.c */
void nearby_create(struct soft_solver *solver);
bool nearby_is_stale(const struct soft_solver *solver);
void nearby_search(struct soft_solver *solver);

/* pairing.c: each lists the pair, if it may touch within the horizon. */
void pair_with_collider(struct soft_solver *solver, struct feature feature, uint32_t index);
void pair_features(struct soft_solver *solver, struct feature first, struct feature second,
                   bool buried);
/* The body that stands for a side of a pair: the collider's, or a particle. */
uint32_t pair_body(const struct soft_solver *solver, const struct neighbours *pair, int side);
uint64_t pair_lazy_key(const struct soft_solver *solver, const struct neighbours *pair);
/* How far a body's particles may stray before a new search. */
double soft_leeway(const struct soft_body *soft);

/* meet.c */
struct simplex feature_simplex(const struct soft_solver *solver, const struct feature *feature);
/* Appends the pair's rows for this stage. */
void meet(struct soft_solver *solver, uint32_t index);

#endif
