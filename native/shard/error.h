#pragma once

#include <new>
#include <stdexcept>

#include "ggml-impl.h"

namespace shardscope::shard {

/// A failure of the shard backend. The message names the node or tensor, and the device.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A device stopped answering, or its driver gave up. A thread may still hold our memory, so the process should end.
struct LostDevice : Error {
  using Error::Error;
};

/// Runs `work`, and turns an exception into a log line and `failure`. ggml is C, so no exception may reach it.
template <typename Result, typename Work>
Result or_logged(Result failure, Work work) noexcept {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    GGML_LOG_ERROR("shard: the host has no room left in its memory\n");
    return failure;
  } catch (const std::exception& error) {
    GGML_LOG_ERROR("shard: %s\n", error.what());
    return failure;
  }
}

}  // namespace shardscope::shard
