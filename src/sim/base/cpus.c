#include "sim/base/cpus.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* The call fails if the kernel's mask is longer than ours, and Linux's has up to 8192 bits. */
static int count_allowed_cpus(void)
{
    cpu_set_t mask[8192 / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask) : 1;
}

/* OpenMP's form is a list, such as "4,2", with one count for each level of nesting. */
static long read_thread_limit(void)
{
    const char *text = getenv("OMP_NUM_THREADS");
    if (!text)
        return MAX_THREADS;
    char *end = NULL;
    long limit = strtol(text, &end, 10);
    end += strspn(end, " \t\r\n");
    return (*end == '\0' || *end == ',') && limit > 0 && limit < MAX_THREADS ? limit : MAX_THREADS;
}

int cpus_default_threads(void)
{
    int cpus = count_allowed_cpus();
    long limit = read_thread_limit();
    return limit < cpus ? (int)limit : cpus;
}
