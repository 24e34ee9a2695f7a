/* The readers that recording.c chooses between, and what they share. */
#ifndef OHAOSIM_IO_RECORDING_FORMATS_H
#define OHAOSIM_IO_RECORDING_FORMATS_H

#include "io/recording/recording.h"

bool recording_read_csv(struct recording *recording, struct recording_request request,
                        struct problems *problems);
bool recording_read_run(struct recording *recording, const char *path, struct problems *problems);

/* What THEIRS=OURS,... calls each of the file's names: indices into the list of split_renames. */
struct renames {
    struct list words;
    struct name_index index;
};

bool renames_read(struct renames *renames, const char *text, struct arena *arena,
                  struct problems *problems);
/* The name itself if it is not renamed, and NULL if it is left out. */
const char *renames_apply(const struct renames *renames, const char *name);

/* Splits an option's A=B,C=D into the list A, B, C, D. The text may be NULL. */
bool split_renames(const char *option, const char *text, struct arena *arena, struct list *words,
                   struct problems *problems);

#endif
