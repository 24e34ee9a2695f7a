/* A body that its links hold still has no equation left. It is as the scene says if the reactions
 * are such as they can exert: a contact pushes, and friction is within its static limit. */
#include "sim/audit/forces/projection.h"

/* They have if the links form a tree, with the world as a node. */
bool group_is_determinate(const struct group *group)
{
    size_t grounded = 0;
    ARRAY_EACH(const struct bond, bond, group->bonds)
        grounded += bond->nodes[0] == NO_INDEX || bond->nodes[1] == NO_INDEX;
    return group->bonds.count == group->members.count - (grounded == 0);
}

/* N or N m: the load that static friction bears. */
static double grip_of(const struct bond *bond)
{
    const double *reactions = &bond->reactions[bond->link->first_grip_row];
    return sqrt(scalar_square(reactions[0]) +
                (bond->link->normal_rows > 0 ? scalar_square(reactions[1]) : 0));
}

/* N: how far the reactions may be off. Rounding plays no part in a group that has not moved. */
static double slack_of(const struct group *group, const struct audit_context *context)
{
    double slack = 0;
    ARRAY_EACH(const struct member, member, group->members) {
        const struct equation_bounds *bounds = &member->rows[CHANNEL_LINEAR].bounds;
        double seen = vec_length(member->observed[CHANNEL_LINEAR]) +
                      vec_length(member->observed[CHANNEL_ANGULAR]);
        slack += body_solver_mass(&context->model->dynamics[member->body]) *
                 (bounds->error + bounds->gusts + 0.01 * bounds->gross +
                  scalar_min(bounds->noise + bounds->spin_noise, seen) + seen / 10);
    }
    return slack;
}

/* False if the bond exerts more than it can. Where that is certain, it is noted. */
static bool check_bond(const struct bond *bond, struct audit_context *context, double slack,
                       bool is_certain, uint32_t body)
{
    const struct link *link = bond->link;
    bool is_contact = link->normal_rows > 0;
    if (!is_contact && !link->sticks)
        return true;
    if (!is_contact && link->grip.index != NO_INDEX &&
        context->world->state->joints[link->grip.index]->type->is_angular)
        slack *= context->world->state->joints[link->grip.index]->size;
    double normal = is_contact ? bond->support : 1, limit = link->static_friction * normal;
    bool pulls = is_contact && normal < -slack;
    bool grips = !pulls && link->sticks && normal > 0 &&
                 grip_of(bond) > limit * (1 + context->request.tolerance) + slack;
    struct hold *hold = &context->bodies[body].hold;
    if (is_certain && (pulls || grips)) {
        if (hold->excess.count == 0)
            hold->term = pulls ? (struct term){TERM_SOURCE} : link->grip;
        anomaly_note(&hold->excess, context->frame, pulls ? -normal : grip_of(bond) / normal,
                     link->static_friction);
    }
    return !pulls && !grips;
}

void holds_check(struct group *group, struct audit_context *context)
{
    bool is_certain = group_is_determinate(group);
    double slack = slack_of(group, context);
    ARRAY_EACH(struct member, member, group->members) {
        member->is_held = true;
        context->bodies[member->body].hold.samples += is_certain;
    }
    ARRAY_EACH(const struct bond, bond, group->bonds) {
        const struct link *link = bond->link;
        uint32_t body = link->bodies[bond->nodes[0] == NO_INDEX];
        bool is_possible = check_bond(bond, context, slack, is_certain, body);
        bool slips = link->normal_rows > 0 && link->first_grip_row > 0 && !link->sticks;
        for (int end = 0; end < 2; end++)
            if (bond->nodes[end] != NO_INDEX &&
                (link->is_driven || slips || !(is_possible || is_certain)))
                group->members.items[bond->nodes[end]].is_held = false;
    }
    ARRAY_EACH(struct member, member, group->members) {
        member->is_checked[CHANNEL_LINEAR] |= member->is_held;
        member->is_checked[CHANNEL_ANGULAR] |=
            member->is_held && equation_shows_rotation(context, member->body);
    }
}
