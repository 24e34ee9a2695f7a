/* The result of `fit`, as text, as JSON and as a picture. */
#ifndef OHAOSIM_CLI_FIT_REPORT_H
#define OHAOSIM_CLI_FIT_REPORT_H

#include "cli/base/command.h"
#include "io/fit/fit.h"

void fit_show(const struct fit_problem *problem, const struct fit *fit,
              const struct arguments *arguments, struct problems *problems);
/* If --plot asks for it. */
void fit_draw(const struct fit_problem *problem, const struct fit *fit,
              const struct arguments *arguments, struct problems *problems);

#endif
