/* libFuzzer's ways in. FUZZ_TARGET names the target. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "sim/math/random.h"

int test_one_input(const char *data, size_t size) __asm__("LLVMFuzzerTestOneInput");
size_t mutate(char *data, size_t size, size_t room,
              unsigned seed) __asm__("LLVMFuzzerCustomMutator");
size_t mutate_bytes(char *data, size_t size, size_t room) __asm__("LLVMFuzzerMutate");

int test_one_input(const char *data, size_t size)
{
    const char *target = getenv("FUZZ_TARGET");
    REQUIRE(target);
    fuzz(target, (struct bytes){data, size});
    return 0;
}

static bool is_numeric(char letter)
{
    return isdigit((unsigned char)letter) || letter == '.' || letter == '-';
}

/* Most changes to bytes end at the syntax. So half are made to one number, which becomes extreme.
 */
size_t mutate(char *data, size_t size, size_t room, unsigned seed)
{
    static const char *const extremes[] = {"0",          "-1",
                                           "1",          "2",
                                           "3",          "64",
                                           "999",        "65536",
                                           "1e-9",       "1e9",
                                           "1e-30",      "1e30",
                                           "-1e30",      "1e39",
                                           "1e-160",     "1e160",
                                           "1e308",      "-1e308",
                                           "5e-324",     "2147483648",
                                           "4294967295", "9007199254740993"};
    const char *extreme = extremes[random_mix(seed, 0) % COUNT_OF(extremes)];
    size_t start = size ? random_mix(seed, 1) % size : 0, length = strlen(extreme);
    while (start < size && !isdigit((unsigned char)data[start]))
        start++;
    if (random_mix(seed, 2) % 2 || start == size || size + length > room)
        return mutate_bytes(data, size, room);
    size_t end = start;
    while (start > 0 && is_numeric(data[start - 1]))
        start--;
    while (end < size && (is_numeric(data[end]) || data[end] == 'e'))
        end++;
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = extreme[i];
    return size - (end - start) + length;
}
