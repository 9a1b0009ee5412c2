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

  /// A node's value, once the nodes before it have theirs. None for a detached view.
  Shards own(int index);

  /// A view of a root that every device has whole.
  Shards view_of_whole(const Shards& roots, const ggml_tensor& view);

  /// Room for a dense copy of a node's value in another pattern.
  Shards in_scratch(int index, const Pattern& pattern, size_t slot);

  /// The nodes by which each device copies its part out of a mirrored tensor, if every device can take them.
  std::optional<std::vector<Shards>> slice(const Shards& from, const Shards& to, const Pattern& need);

 private:
  ShardLayout layout_of(int index, int device) const;

  /// Lowering gives it its own operation, if this program computes it.
  ggml_tensor* add(ggml_tensor shard);

  /// A view of a shard, with the type and name of `like`.
  ggml_tensor* window(ggml_tensor& shard, const ShardLayout& layout, const ggml_tensor& like);

  Program& program_;
  const Setup& setup_;
  Scratch& scratch_;
};

}  // namespace shardscope::shard
