/* The last step of loading a scene, which needs every layer of the model. */
#ifndef OHAOSIM_SIM_WORLD_MODEL_FINISH_H
#define OHAOSIM_SIM_WORLD_MODEL_FINISH_H

#include "sim/model/model.h"

/* Once the loader has filled a model. False when memory ran out. */
bool model_finish(struct model *model);

#endif
