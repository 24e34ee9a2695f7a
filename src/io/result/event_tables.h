/* The tables of a result that have any number of rows to a tick: events, tears, contacts and hits.
 */
#ifndef OHAOSIM_IO_RESULT_EVENT_TABLES_H
#define OHAOSIM_IO_RESULT_EVENT_TABLES_H

#include "io/result/table.h"
#include "io/scene/output.h"
#include "sim/world/world.h"

struct event_tables {
    struct table events, tears, contacts, hits; /* the last three have no columns unless needed */
    /* Writes a table whose buffer is full. False after a problem. */
    bool (*flush)(void *owner, struct table *table);
    void *owner;
};

/* Adds every text that a row, or a ray's frame, may come to hold. */
void event_tables_list_texts(struct string_table *strings, const struct output_settings *output,
                             const struct model *model);
/* What the first block of tears, contacts and hits takes. How many more a run will need cannot be
 * known. */
size_t event_tables_min_bytes(const struct output_settings *output, const struct model *model);
/* Leaves a failure set in the arena or the file. */
void event_tables_lay_out(struct event_tables *rows, struct h5 *h5, struct arena *arena,
                          const struct output_settings *output, const struct model *model);
/* What happened in the last step. */
bool event_tables_record_events(struct event_tables *rows, const struct output_settings *output,
                                const struct world *world);
/* Those that are not yet in the table. */
bool event_tables_record_tears(struct event_tables *rows, const struct world *world);
/* The touches of the present tick. */
bool event_tables_record_contacts(struct event_tables *rows, const struct world *world);
/* What the rays with `all_hits` meet at the present tick. */
bool event_tables_record_hits(struct event_tables *rows, const struct world *world);

#endif
