#include "cli/base/interrupt.h"

#include <signal.h>
#include <stdint.h>
#include <time.h>

#include "sim/base/text.h"

static _Atomic int caught_signal;

/* Work stops after the present tick. Another signal ends the process at once, unless it comes
 * within a second: timeout(1) signals both its child and the child's group. */
static void catch_signal(int number)
{
    static _Atomic int64_t first_milliseconds;
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t milliseconds = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!caught_signal) {
        first_milliseconds = milliseconds;
        caught_signal = number;
    } else if (milliseconds - first_milliseconds > 1000) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
}

void interrupt_catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART}, before;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

int interrupt_signal(void)
{
    return caught_signal;
}
