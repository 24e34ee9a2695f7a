/* Writing a run file as the world steps, in bounded memory.
 *
 * A function that returns false or NULL has reported a problem. */
#ifndef OHAOSIM_IO_RESULT_RUN_WRITER_H
#define OHAOSIM_IO_RESULT_RUN_WRITER_H

#include "io/result/stale_part.h"
#include "io/scene/scene.h"
#include "sim/world/world.h"

#define RUN_FORMAT "ohaosim-run"
enum { RUN_FORMAT_VERSION = 1 };

struct run_writer;

/* The size of the file, before compression, if the run goes to its end. */
double run_file_bytes(const struct scene *scene);

struct size_text {
    char text[32];
};

/* Such as "1.5 MB". */
struct size_text describe_size(double bytes);

/* How to treat a part that an earlier attempt has left. */
struct run_start {
    const char *scene_path;
    bool resume;                   /* from its checkpoint, if it has one, or else refuse */
    bool force;                    /* without that: discard it */
    enum stale_part_action action; /* set: what was judged best, given neither */
};

/* Starts PATH.part for a world at tick 0. To resume, it brings the world and the part to the last
 * checkpoint. With no `start`, an earlier part is discarded. */
struct run_writer *run_writer_open(const char *path, const struct scene *scene, struct world *world,
                                   struct run_start *start, struct problems *problems);
/* Call after run_writer_observe, while the world is running, with the time since the last call. */
bool run_writer_checkpoint(struct run_writer *writer, double seconds);
/* Call at tick 0 and after every step. */
bool run_writer_observe(struct run_writer *writer);
/* Publishes the file if the world has stopped, and otherwise keeps the part. Frees the writer. */
bool run_writer_close(struct run_writer *writer);

#endif
