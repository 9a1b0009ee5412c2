#pragma once

#include "runtime/options.h"

namespace shardscope::runtime {

/// The kind of drafter that the options ask for, going by the files' headers. Throws `Misfit` for one that cannot run.
Draft::Kind identify_draft(const ModelOptions& options);

}  // namespace shardscope::runtime
