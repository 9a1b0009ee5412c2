#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "shard/compile/program.h"
#include "shard/executor/member_backend.h"
#include "shard/executor/range.h"

// The memory, tensors and small graphs that a reducer needs beside a program's own.

namespace shardscope::shard {

/// Numbered buffers on each device. All of a reducer's sums share them, since they come one after another.
class Slots {
 public:
  using Slot = std::shared_ptr<ggml_backend_buffer>;

  explicit Slots(const MemberBackends& backends) : backends_(backends) {}

  /// Replaces a slot that is too small. The old slot lives on for the sums that hold it. Throws `Error`.
  Slot get(int device, int number, size_t bytes);

 private:
  const MemberBackends& backends_;
  std::map<std::pair<int, int>, Slot> slots_;
};

/// Owns the tensors of one sum. Each is a plain row of values.
class Workspace {
 public:
  ggml_tensor* in_slot(Slots& slots, int device, int number, ggml_type type, size_t count);

  /// A new tensor for the same memory.
  ggml_tensor* part_of(const ggml_tensor& whole, Range range);
  ggml_tensor* all_of(const ggml_tensor& whole) { return part_of(whole, {0, size_t(ggml_nelements(&whole))}); }

 private:
  ggml_tensor* place(ggml_type type, size_t count, ggml_backend_buffer_t buffer, void* address);

  std::deque<ggml_tensor> tensors_;
  std::vector<Slots::Slot> slots_;
};

/// A few operations that a device runs as one graph.
class HelperGraph {
 public:
  /// Makes `result` a node with this operation. Throws `Error` if the member does not support it.
  void add(const Member& member, ggml_tensor* result, ggml_op op, ggml_tensor* first, ggml_tensor* second);

  /// Call it after the last `add`.
  void finish() { nodes_.finish(); }

  ggml_cgraph graph() const;

 private:
  MemberGraph nodes_;
  uint64_t uid_ = new_graph_uid();
};

}  // namespace shardscope::shard
