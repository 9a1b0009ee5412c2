#pragma once

#include <memory>
#include <optional>
#include <string>

namespace shardscope::shard::cuda {

class Driver;

/// The fast paths that a device of CUDA members takes.
struct Paths {
  std::shared_ptr<const Driver> driver;
  bool uses_peers;  ///< Otherwise exchanges go through pinned host memory.
  bool replays;

  std::string to_text() const {
    return std::string(uses_peers ? "peer access" : "pinned host memory") + (replays ? ", replayed" : "");
  }
};

/// Which of them the user allows.
enum class FastPaths { off, host, on };

inline std::optional<FastPaths> fast_paths_named(const std::string& name) {
  if (name == "off") return FastPaths::off;
  if (name == "host") return FastPaths::host;
  return name == "on" ? std::optional(FastPaths::on) : std::nullopt;
}

}  // namespace shardscope::shard::cuda
