#pragma once

#include <optional>
#include <vector>

#include "shard/compile/program.h"
#include "shard/devices/setup.h"
#include "shard/split/layout.h"

namespace shardscope::shard {

/// Makes the tensors of a program, each in a concrete buffer of its device and initialised by that buffer.
class ShardMaker {
 public:
  ShardMaker(Program& program, const Setup& setup, Scratch& scratch)
      : program_(program), setup_(setup), scratch_(scratch) {}

  /// Makes a node's shards. Earlier nodes must have theirs already. A detached view has none.
  Shards own(int index);

  /// Makes a view of a root that every device holds whole.
  Shards view_of_whole(const Shards& roots, const ggml_tensor& view);

  /// Allocates scratch memory for a dense copy of a node's value in another pattern.
  Shards in_scratch(int index, const Pattern& pattern, size_t slot);

  /// Makes the nodes that copy each device's shard out of a mirrored tensor. Returns nothing if a device cannot run
  /// them.
  std::optional<std::vector<Shards>> slice(const Shards& from, const Shards& to, const Pattern& need);

 private:
  ShardLayout layout_of(int index, int device) const;

  /// Adds a tensor as `kComputedElsewhere`. Lowering sets the real operation if this program computes it.
  ggml_tensor* add(ggml_tensor shard);

  /// A view of a shard, with the type and name of `like`.
  ggml_tensor* window(ggml_tensor& shard, const ShardLayout& layout, const ggml_tensor& like);

  Program& program_;
  const Setup& setup_;
  Scratch& scratch_;
};

}  // namespace shardscope::shard
