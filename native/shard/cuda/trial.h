#pragma once

#include <functional>
#include <optional>

#include "shard/cuda/driver.h"
#include "shard/setup.h"

namespace shardscope::shard::cuda {

/// The fastest paths on which a small network gives every device exactly what the plain path gives it. Drivers offer
/// peer access that silently loses data, so none is taken on trust. Logs why it passes one over.
///
/// Nothing unless there are several members, all of them CUDA's. Throws `LostDevice` if a device hangs.
std::optional<Paths> try_fast_paths(const Setup& setup, FastPaths allowed,
                                    const std::function<std::shared_ptr<const Driver>()>& open = Driver::open);

}  // namespace shardscope::shard::cuda
