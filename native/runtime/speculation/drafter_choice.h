#pragma once

#include "runtime/model/loader.h"
#include "runtime/options.h"

namespace shardscope::runtime {

/// The kind of drafter that the options ask for, going by the files' headers. Throws `UnusableDrafter` for one that
/// cannot run.
Draft::Kind identify_draft(const ModelOptions& options);

/// The options' draft, with its length chosen. Throws `UnusableDrafter` for a drafter that does not suit the model's
/// shapes, on which llama.cpp would abort.
Draft configure_draft(const ModelOptions& options, const Weights& weights);

}  // namespace shardscope::runtime
