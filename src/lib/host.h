/* Results are defined in the C locale, and in the default floating-point environment. The host may
 * have chosen others, so each entry to the library sets those for its own thread, and puts the
 * host's back as it leaves. */
#ifndef OHAOSIM_LIB_HOST_H
#define OHAOSIM_LIB_HOST_H

#include <fenv.h>
#include <locale.h>

struct host {
    locale_t locale, c_locale;
    fenv_t environment;
};

static inline struct host host_enter(void)
{
    struct host host = {.c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    host.locale = uselocale(host.c_locale);
    (void)fegetenv(&host.environment);
    (void)fesetenv(FE_DFL_ENV);
    return host;
}

static inline void host_leave(const struct host *host)
{
    (void)fesetenv(&host->environment);
    uselocale(host->locale);
    if (host->c_locale)
        freelocale(host->c_locale);
}

/* Until the end of the block. */
#define ENTER_LIBRARY()                                                                            \
    __attribute__((cleanup(host_leave), unused)) const struct host host = host_enter()

#endif
