/* Ctrl-C, SIGTERM and SIGHUP, as requests to stop and keep what is done. */
#ifndef OHAOSIM_CLI_BASE_INTERRUPT_H
#define OHAOSIM_CLI_BASE_INTERRUPT_H

void catch_interruptions(void);
/* The number of the first signal that was caught, or 0. */
int interruption(void);

#endif
