#pragma once

#include "host/models/model.h"

namespace evs::classic {

ModelType pca();
ModelType winner_take_all();
ModelType autoencoder();
ModelType foldiak();
ModelType sparse_coding();
ModelType lca();
ModelType ica();
ModelType karklin_simoncelli();
ModelType lgn_v1();
ModelType complex_cells();
ModelType energy_model();

}  // namespace evs::classic
