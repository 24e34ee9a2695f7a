/* The files that hold geometry. Each reader puts its arrays in `arena`, and gives false after a
 * problem. */
#ifndef OHAOSIM_IO_MESH_FORMATS_H
#define OHAOSIM_IO_MESH_FORMATS_H

#include "io/base/source.h"
#include "sim/keys/keys.h"

/* OBJ or STL, by the extension. There is at least one vertex, but there may be no triangle. */
bool mesh_read(struct inputs *inputs, const char *path, struct place named_at, struct arena *arena,
               struct raw_mesh *mesh);

bool obj_parse(struct inputs *inputs, const struct source *source, struct arena *arena,
               struct raw_mesh *mesh);
/* Text that obj_parse reads back to the last bit. */
void obj_write(struct text *text, const struct raw_mesh *mesh);

bool stl_parse_ascii(struct inputs *inputs, const struct source *source, struct arena *arena,
                     struct raw_mesh *mesh);
bool stl_parse_binary(struct inputs *inputs, const struct source *source, struct arena *arena,
                      struct raw_mesh *mesh);
/* Of bytes that are not UTF-16. */
bool stl_is_binary(const struct source *source);

/* A row of numbers on each line, with commas, semicolons or blanks between them. The labels
 * that pandas writes above and beside them are left out. */
bool grid_parse(struct inputs *inputs, const struct source *source, struct arena *arena,
                struct grid *grid);

#endif
