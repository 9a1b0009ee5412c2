#pragma once

#include <memory>
#include <string>

namespace shardscope::shard {

namespace cuda {
class Driver;
}

/// The way that a device's all-reduces take. `try_path` tells whether one works on given members, and how fast it is.
struct Path {
  enum class Kind {
    host,         ///< The host adds the summands. It works everywhere, and stops every device at every sum.
    copies,       ///< The devices copy their summands to each other, and add them.
    backend,      ///< The all-reduce of the members' own backend.
    cuda_pinned,  ///< Our CUDA kernels, through pinned host memory.
    cuda_peer,    ///< Our CUDA kernels, by peer access.
  };

  /// `host`, `copies`, `backend`, `cuda-pinned` or `cuda-peer`; the last two also with `-replay`. Throws `Error`.
  static Path named(const std::string& name);

  bool has_own_kernels() const { return kind == Kind::cuda_pinned || kind == Kind::cuda_peer; }

  Kind kind = Kind::host;
  bool replays = false;  ///< With our kernels, a step that comes again is one launch.
  bool narrows = false;  ///< Without them, large sums travel in 16 bits.

  std::shared_ptr<const cuda::Driver> driver;  ///< For our kernels. By default, the machine's own.
};

}  // namespace shardscope::shard
