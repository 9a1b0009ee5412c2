#pragma once

#include "runtime/errors.h"
#include "runtime/loader.h"

// llama.cpp aborts on a drafter that does not suit its model, so that is found out here first.

namespace shardscope::runtime {

/// The model can run, but not with this drafter. The message is a sentence on why.
struct Misfit : Refusal {
  using Refusal::Refusal;
};

/// The kind of drafter that the options ask for, going by the files' headers.
Draft::Kind identify_draft(const ModelOptions& options);

/// The options' draft, checked against the models' shapes and with its length chosen.
Draft fit_draft(const ModelOptions& options, const Weights& weights);

}  // namespace shardscope::runtime
