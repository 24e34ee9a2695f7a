/* Expressions: arithmetic on numbers and vectors, and on the quantities of a running world. An
 * expression is compiled to an immutable tree in its scope's arena. */
#ifndef OHAOSIM_SIM_EXPR_EXPR_H
#define OHAOSIM_SIM_EXPR_EXPR_H

#include "sim/base/names.h"
#include "sim/base/text.h"
#include "sim/keys/formula.h"
#include "sim/math/vec.h"

struct aggregate_cache;
struct definition_memo;
struct expr;
struct kinematics;
struct model;
struct live_totals;
struct state;

/* What an expression depends on. */
enum expr_reads {
    READS_TIME = 1,
    READS_POSE = 2,
    READS_VELOCITY = 4,
    READS_RECORDS = 8,  /* what only a whole tick produces */
    READS_MODEL = 16,   /* constant, but only known to a world */
    READS_ANCHORS = 32, /* a body that is not dynamic */
    READS_JOINTS = 64,  /* a joint's coordinate or its rate */
    /* The state holds these for the end of the last tick; a force sees them at its own instant. */
    READS_TOTALS = 128,
    READS_SENSES = 256,
    READS_LEDGER = 512,
    READS_INTEGRALS = 1024, /* the scene's `states` */
    READS_METRICS = 2048,
    READS_RESULTS = READS_RECORDS | READS_TOTALS | READS_SENSES | READS_LEDGER,
    READS_STATE = READS_POSE | READS_VELOCITY | READS_RESULTS | READS_INTEGRALS,
};

enum lookup { LOOKUP_MISSING, LOOKUP_FOUND, LOOKUP_FAILED };

struct expr_error {
    size_t offset; /* into the text */
    char message[400];
    bool is_unknown_name; /* and no known name is similar */
    /* It uses this definition, which is not compiled yet. There is then no message. */
    const struct definition *awaited;
};

/* What the names in an expression mean. */
struct expr_scope {
    struct arena *arena; /* holds the result */
    struct model *model; /* NULL where quantities of the run are not allowed */
    bool wants_vector;   /* a joint's load is then read as one */
    bool binds_it;
    bool sees_metrics;
    bool flat;          /* a vector may be written with two components */
    bool checks_commas; /* refuses a vector such as [0, -9,81] */
    /* A condition on NaN is NaN, not false, and so is an aggregate of no bodies, so that a check
     * cannot pass on them. */
    bool strict;
    const uint64_t *stream; /* for uniform() and normal(); NULL forbids them */

    bool draws_for_it; /* they differ from body to body */
    bool in_initial;   /* the whole text stands inside initial() */

    /* On LOOKUP_FAILED the message says why, or is empty if that was reported already. */
    enum lookup (*find)(void *owner, const char *name, size_t length, struct variable *variable,
                        struct expr_error *error);
    void (*offer_names)(void *owner, struct nearest *nearest);
    void *owner;

    /* If set, receives the text with local variables and random draws written as numbers: it means
     * the same outside the entry. */
    struct text *standalone;
};

#define EXPR_COMMA_HINT "inside YAML's [] and {}, an expression with a comma needs quotes"

/* NULL on an error. */
const struct expr *expr_compile(const char *text, const struct expr_scope *scope,
                                struct expr_error *error);

/* NULL when memory ran out. */
struct expr *expr_constant(struct arena *arena, double number);
void expr_set_constant(struct expr *constant, double number);
bool expr_is_vector(const struct expr *expr);
unsigned expr_reads(const struct expr *expr);
/* Whether `it` stands in it, outside sum_of() and its kin. */
bool expr_reads_it(const struct expr *expr);
/* Whether this component, of a vector or of a number as x, is written as anything but zero. */
bool expr_has_component(const struct expr *expr, int axis);

/* A finite-difference perturbation: the load on body `loaded` is evaluated with body `moved`
 * displaced. */
struct perturbation {
    uint32_t loaded, moved;
};

/* The instant at which an expression is evaluated. All of it is borrowed. */
struct expr_context {
    const struct model *model;
    const struct state *state, *initial;
    const struct kinematics *bodies; /* the state's, or a trial within the tick */
    double time;
    uint32_t it;
    bool it_is_whole; /* `it` is a particle that stands for its soft body, and has all the mass */
    bool mid_tick;    /* joints are measured from `bodies`, since the state's values are older */
    const struct live_totals *live_totals; /* NULL to read the state's own */

    struct aggregate_cache *aggregates; /* or NULL */
    bool of_forces; /* this is the instant at which all forces are being evaluated */
    const struct perturbation *perturbation; /* that has been applied to `bodies`, or NULL */
    uint64_t aggregate_stamp;     /* of the outermost aggregate's evaluation; 0 outside it */
    struct definition_memo *memo; /* of the outermost long definition; NULL outside it */
    double state_lead;     /* s: the states are extrapolated so far, at the state's `state_rates` */
    const double *metrics; /* by index, for an expression that reads them */
};

/* The context may be NULL for an expression that reads nothing. A number comes in x. */
dvec3 expr_evaluate(const struct expr *expr, const struct expr_context *context);
/* The x of that. */
double expr_number(const struct expr *expr, const struct expr_context *context);

/* Zero and NaN are false. */
bool expr_holds(const struct expr *condition, const struct expr_context *context);

/* The fraction of the way from `before` to `after` at which a condition changed its value. A
 * comparison's two sides are interpolated linearly; any other condition changes at 1. */
double expr_crossing(const struct expr *condition, const struct expr_context *before,
                     const struct expr_context *after);

/* By how much a condition holds, in the units of its comparisons: negative where it does not. */
double expr_margin(const struct expr *condition, const struct expr_context *context);

/* The size that a number would have if the terms of its sums did not cancel. Its rounding error is
 * a share of that. */
double expr_term_size(const struct expr *expr, const struct expr_context *context);

/* The length of the name that starts here, or 0. Letters of any script count. */
size_t expr_name_length(const char *text);

/* The length of the unsigned decimal number that starts here, or 0. */
size_t expr_number_length(const char *text);

/* Whether two components with a bare comma between them could be one number, as 9,81 and 1,000.5
 * could. In 2D, where the third is zero, a vector is the same whether 5,0 is one or two. */
bool expr_comma_is_ambiguous(const char *left, const char *right, bool flat);

#define EXPR_COMMA_MESSAGE                                                                         \
    "may be one number or two; a decimal mark is a point, as in 1.5, and between two numbers put " \
    "a space after the comma"

#endif
