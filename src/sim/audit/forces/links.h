/* The joints and the lasting contacts about the present frame, as the directions in which they may
 * exert any load.
 *
 * A direction too many only loses information, while one too few would raise a false alarm. So
 * whatever is in doubt gets a row. The context's arena owns the memory. */
#ifndef OHAOSIM_SIM_AUDIT_FORCES_LINKS_H
#define OHAOSIM_SIM_AUDIT_FORCES_LINKS_H

#include "sim/audit/forces/probes.h"

enum { MAX_LINK_ROWS = 10 };

/* A friction or a damping whose direction is known. */
struct resistance {
    struct term term;
    struct spatial load; /* for a coefficient of 1; at a contact, and a normal force of 1 N */
    double declared;
    double doubt; /* the share of the declared load by which a sound engine's may differ */
};

/* Its loads are on the first body, about its centre of mass. The second takes their opposites. */
struct link {
    uint32_t bodies[2]; /* the second may be NO_INDEX */
    dvec3 apart;        /* from the second's centre of mass to the first's */
    int row_count, resistance_count;
    struct spatial rows[MAX_LINK_ROWS];
    struct resistance resistances[2];
    struct spatial known_load;
    double turn_rate; /* rad/s: of its rows */
    double doubt;     /* the share of its load that may act outside them */

    dvec3 normal;    /* of a contact; zero for a joint */
    dvec3 arm;       /* to the middle of its points */
    int normal_rows; /* the first, which bear the normal force */

    /* Static friction is all that keeps it from slipping, along the rows from `first_grip_row`. */
    bool sticks;
    int first_grip_row;
    struct term grip;
    double static_friction;
    bool is_driven; /* a row stands for an effort that the audit does not know */
};

/* A body's motion about the frame. Where rounding is coarse, the means reach over several frames.
 */
struct linked_body {
    size_t frame;             /* of the rest, plus 1 */
    struct spatial twists[2]; /* its mean velocities before the frame, and after */
    double noise, spin_noise; /* m/s and rad/s: what rounding may add to those */
    bool is_obscure;          /* some load on it cannot be told, as in an impact */

    /* With no rotation recorded: */
    int contact_count;
    bool is_seated; /* it lies on a face or an edge, as at the start */
    bool may_roll;  /* it is a ball on a fixed surface with friction */
};

struct links {
    ARRAY_OF(struct link) all;
    struct linked_body *bodies; /* by body */
    bool *has_moved;            /* by joint */
    const struct probes *probes;
    struct stencil stencil;
};

/* Leaves a failure set in the context's arena. */
void links_create(struct links *links, struct audit_context *context, const struct probes *probes);
/* Keeps count of the hinges' whole turns. Call at each frame, before its forces are probed. */
void links_follow_joints(struct audit_context *context);
/* Call with the world posed at the frame, once its forces are probed. */
void links_find(struct links *links, struct audit_context *context, struct stencil stencil);

struct linked_body *links_body(struct links *links, const struct audit_context *context,
                               uint32_t body);
/* Whether the recording leaves the body's rotation unknown. */
bool links_lacks_rotation(const struct audit_context *context, uint32_t body);
/* Marks both, either of which may be NO_INDEX. */
void links_obscure(struct links *links, const struct audit_context *context,
                   const uint32_t bodies[2]);

/* pivots.c: where the recording has no orientations, replaces it in the context by a copy with
 * those that hinges imply. Returns how far rounding may have moved their parts; 0 if there are
 * none. */
double pivots_orient(struct audit_context *context);

/* patches.c: adds the links of two colliders that are near each other. */
void patches_add(struct links *links, struct audit_context *context, uint32_t first,
                 uint32_t second);

/* Gives a contact the two rows of its tangents. */
void link_add_grip(struct link *link);

/* Whether turning its body leaves it as it is. */
static inline bool collider_is_ball(const struct collider *collider)
{
    return collider->sweep <= 1e-6 * collider->reach;
}

static inline void link_add_row(struct link *link, struct spatial row)
{
    link->rows[link->row_count++] = row;
}

#endif
