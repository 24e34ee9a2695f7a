/* Turns SIGINT, SIGTERM and SIGHUP into a request to stop and save the finished work. */
#ifndef OHAOSIM_CLI_BASE_INTERRUPT_H
#define OHAOSIM_CLI_BASE_INTERRUPT_H

void interrupt_catch_signals(void);
/* The number of the first signal that was caught, or 0. */
int interrupt_signal(void);

#endif
