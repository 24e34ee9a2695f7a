/* The syntax of --vary: lists such as k=1,2,3 and ranges such as k=1:100:5:log. */
#ifndef OHAOSIM_IO_SWEEP_VARY_OPTION_H
#define OHAOSIM_IO_SWEEP_VARY_OPTION_H

#include "io/base/node.h"

/* KEY=VALUES from the command line, as the key and the value that `vary` would hold. */
bool variation_parse(struct inputs *inputs, const char *argument, struct node *pair[2]);

#endif
