/* How a push from a centre weakens with distance. */
#ifndef OHAOSIM_SIM_FORCES_FALLOFF_H
#define OHAOSIM_SIM_FORCES_FALLOFF_H

enum falloff { FALLOFF_QUADRATIC, FALLOFF_LINEAR, FALLOFF_CONSTANT };
extern const char *const falloff_names[];

struct attenuation {
    double factor;
    double slope; /* of the factor, with distance */
};

/* For a distance above zero, and within the radius. */
static inline struct attenuation falloff_at(enum falloff falloff, double distance, double radius)
{
    if (falloff == FALLOFF_QUADRATIC)
        return (struct attenuation){1 / (distance * distance),
                                    -2 / (distance * distance * distance)};
    if (falloff == FALLOFF_LINEAR)
        return (struct attenuation){1 - distance / radius, -1 / radius};
    return (struct attenuation){1, 0};
}

#endif
