#pragma once

#include <memory>
#include <string>

namespace shardscope::shard {

namespace cuda {
class Driver;
}

/// How a shard device carries out its all-reduces. `try_path` checks and times a path on given members.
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
  bool replays = false;  ///< With our kernels, a repeated step is a single launch.
  bool narrows = false;  ///< Without our kernels, large sums travel in 16 bits.

  std::shared_ptr<const cuda::Driver> driver;  ///< For our kernels. Null means the machine's own.
};

}  // namespace shardscope::shard
