#include "cli/sweep/job_journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

struct job_key job_key(const void *job, size_t size, uint64_t digest)
{
    return (struct job_key){{XXH64(job, size, digest), XXH64(job, size, ~digest)}};
}

static uint64_t checksum_of(const struct job_record *record)
{
    return XXH64(&record->key, sizeof *record - sizeof record->checksum + record->size, 0);
}

static int compare_records(const void *a, const void *b)
{
    return memcmp(&(*(const struct job_record *const *)a)->key,
                  &(*(const struct job_record *const *)b)->key, sizeof(struct job_key));
}

/* Returns the length of the records that are whole. */
static off_t read_records(struct job_journal *journal)
{
    int descriptor = journal->part.descriptor;
    off_t at = 0, end = lseek(descriptor, 0, SEEK_END);
    struct job_record head;
    while (pread(descriptor, &head, sizeof head, at) == sizeof head &&
           head.size <= (uint64_t)(end - at) - sizeof head) {
        size_t size = sizeof head + head.size;
        struct job_record *record = arena_allocate(&journal->arena, 1, size);
        if (!record || pread(descriptor, record, size, at) != (ssize_t)size ||
            record->checksum != checksum_of(record))
            break;
        list_append(&journal->earlier, &journal->arena, record);
        at += (off_t)size;
    }
    journal->count = journal->earlier.count;
    if (journal->count > 0)
        qsort(journal->earlier.items, journal->count, sizeof(void *), compare_records);
    return at;
}

bool job_journal_open(struct job_journal *journal, const char *path, bool afresh,
                      struct problems *problems)
{
    *journal = (struct job_journal){0};
    if (!part_file_open(&journal->part, path, problems))
        return false;
    off_t length = afresh ? 0 : read_records(journal);
    int descriptor = journal->part.descriptor;
    if (journal->arena.failed)
        problem_of_memory(problems);
    else if (ftruncate(descriptor, length) != 0 || lseek(descriptor, length, SEEK_SET) < 0)
        part_file_fail(&journal->part, errno);
    else
        return true;
    job_journal_close(journal, true);
    return false;
}

const struct job_record *job_journal_find(const struct job_journal *journal, struct job_key key)
{
    const struct job_record *wanted = &(struct job_record){.key = key};
    void **found = journal->earlier.count
                       ? bsearch(&wanted, journal->earlier.items, journal->earlier.count,
                                 sizeof(void *), compare_records)
                       : NULL;
    return found ? *found : NULL;
}

void job_journal_add(struct job_journal *journal, struct job_key key, const void *result,
                     size_t size)
{
    size_t length = sizeof(struct job_record) + size;
    struct job_record *record = malloc(length);
    if (!record) {
        problem_of_memory(journal->part.problems);
        return;
    }
    *record = (struct job_record){.key = key, .size = size};
    memcpy(record + 1, result, size);
    record->checksum = checksum_of(record);
    bool good = part_file_reserve(&journal->part, length);
    for (size_t done = 0; good && done < length;) {
        ssize_t written = write(journal->part.descriptor, (char *)record + done, length - done);
        good = written > 0 || part_file_fail(&journal->part, errno);
        done += good ? (size_t)written : 0;
    }
    journal->count += good;
    free(record);
}

void job_journal_close(struct job_journal *journal, bool keep)
{
    part_file_close(&journal->part, keep ? PART_KEEP : PART_REMOVE);
    arena_free(&journal->arena);
}
