#pragma once

#include "runtime/model/loader.h"
#include "runtime/options.h"

namespace shardscope::runtime {

/// Reads the files' headers to find which kind of drafter the options ask for. Throws `UnusableDrafter` for a kind that
/// cannot run.
Draft::Kind identify_draft(const ModelOptions& options);

/// Returns the options' draft with its length chosen. Throws `UnusableDrafter` if the drafter's shapes do not match the
/// model's, since llama.cpp would abort.
Draft configure_draft(const ModelOptions& options, const Weights& weights);

}  // namespace shardscope::runtime
