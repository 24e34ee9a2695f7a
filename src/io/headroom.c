#include "io/headroom.h"

#include <errno.h>
#include <sys/mman.h>

/* The pages are never touched, so they count against the limits and cost nothing. */
bool has_headroom(size_t bytes)
{
    int error = errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = error;
    return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}
