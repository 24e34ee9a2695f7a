/* The fuzzer is built with smaller limits. A scene that honestly asks for millions of bodies is
 * then refused at once, so a timeout is a fault; and short inputs reach the checks of the limits.
 */
#include "sim/base/limits.h"

#undef LIMIT_ENTRIES
#undef LIMIT_SAMPLES
#undef LIMIT_NODES
#undef LIMIT_SOFT_BODIES
#define LIMIT_ENTRIES 1000
#define LIMIT_SAMPLES 1000
#define LIMIT_NODES 20000
#define LIMIT_SOFT_BODIES 16
