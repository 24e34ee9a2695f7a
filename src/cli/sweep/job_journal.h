/* The results of jobs, in a part file that is only added to.
 *
 * A record is a checksum, the job's hash, the result's size and the result. The file ends at the
 * first record that a kill has torn. */
#ifndef OHAOSIM_CLI_SWEEP_JOB_JOURNAL_H
#define OHAOSIM_CLI_SWEEP_JOB_JOURNAL_H

#include "io/files/part_file.h"
#include "sim/base/arena.h"

struct job_key {
    uint64_t halves[2];
};

struct job_record {
    uint64_t checksum; /* of all that follows, to the end of the result */
    struct job_key key;
    uint64_t size;
};

struct job_journal {
    struct part_file part;
    struct arena arena;
    struct list earlier; /* the records that were there when it was opened, sorted by key */
    size_t count;        /* of all its records */
};

struct job_key job_key(const void *job, size_t size, uint64_t digest);

/* Opens PATH.part. False after a problem, with nothing to close. */
bool job_journal_open(struct job_journal *journal, const char *path, bool afresh,
                      struct problems *problems);
/* NULL unless an earlier attempt did the job. The result follows the record. */
const struct job_record *job_journal_find(const struct job_journal *journal, struct job_key key);
void job_journal_add(struct job_journal *journal, struct job_key key, const void *result,
                     size_t size);
void job_journal_close(struct job_journal *journal, bool keep);

#endif
