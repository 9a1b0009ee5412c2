#pragma once

#include "runtime/model/loader.h"

namespace shardscope::runtime {

/// The options' draft, with its length chosen. Throws `Misfit` for a drafter that does not suit the model's shapes,
/// on which llama.cpp would abort.
Draft fit_draft(const ModelOptions& options, const Weights& weights);

}  // namespace shardscope::runtime
