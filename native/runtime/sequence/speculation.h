#pragma once

#include "runtime/sequence/context.h"
#include "runtime/sequence/sampler.h"

namespace shardscope::runtime {

struct Sampled {
  Tokens draft;
  Tokens tokens;  ///< The start of the draft that the model agreed with, and then a token of its own.
};

/// Appends tokens and picks what follows. After a single one, a draft of up to `most_drafted` is checked in the same
/// step. Every token is sampled from the model's own logits, so a draft changes only how many a step gives.
Sampled sample_after(Context& context, Sampler& sampler, const Tokens& unread, Phase phase, size_t most_drafted);

}  // namespace shardscope::runtime
