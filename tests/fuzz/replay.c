/* Runs a fuzz target on files, with any compiler. One whose name starts with "valid" must be
 * accepted, which shows that the target gets past the first checks.
 *
 * usage: replay TARGET FILE... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"

int main(int count, char **words)
{
    REQUIRE(count >= 3);
    for (int i = 2; i < count; i++) {
        (void)fprintf(stderr, "%s\n", words[i]);
        struct text input = {0};
        read_whole(words[i], &input);
        REQUIRE(fuzz(words[1], bytes_of(&input)) || !strstr(words[i], "/valid"));
        text_free(&input);
    }
    return EXIT_SUCCESS;
}
