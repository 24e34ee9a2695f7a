/* Limits on the size of a scene. Each is checked before the memory is allocated. */
#ifndef OHAOSIM_SIM_BASE_LIMITS_H
#define OHAOSIM_SIM_BASE_LIMITS_H

#define LIMIT_ENTRIES 10000000 /* in one list: bodies, forces, triangles */
#define LIMIT_SOURCES 1000000
#define LIMIT_SOFT_BODIES 10000
#define LIMIT_SENSES 10000 /* sensors, and rays */
#define LIMIT_LAYERS 64
#define LIMIT_TICKS 1000000000000
#define LIMIT_SAMPLES 10000000 /* in one series */
#define LIMIT_NODES 100000000  /* after aliases and repeats are expanded */
#define LIMIT_NESTING 64       /* in files, includes and expressions */

#endif
