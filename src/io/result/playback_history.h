/* What a frame does not hold by itself, and playback works out from those before it and from the
 * tables of events, tears and contacts. */
#ifndef OHAOSIM_IO_RESULT_PLAYBACK_HISTORY_H
#define OHAOSIM_IO_RESULT_PLAYBACK_HISTORY_H

#include "io/result/playback.h"

/* Leaves a failure set in the reader. */
void history_open(struct playback *playback);
/* Finds the bodies' angles and the joints' coordinates, this long after the frame before. */
void history_count_turns(struct playback *playback, double seconds);
/* Brings the broken joints, the tears, the touching pairs and the particles' statuses up to the
 * state's tick. */
bool history_replay_events(struct playback *playback, bool from_start);

#endif
