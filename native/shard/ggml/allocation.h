#pragma once

#include <deque>
#include <vector>

#include "ggml-alloc.h"
#include "shard/ggml/scheduled_graph.h"

namespace shardscope::shard {

/// Presents a scheduled graph to ggml's allocator as the scheduler would. The allocator's buffer 0 is the host's.
class Allocation {
 public:
  explicit Allocation(const ScheduledGraph& scheduled);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  /// Both throw `Error`.
  void reserve(ggml_gallocr_t allocator);
  void allocate(ggml_gallocr_t allocator);

 private:
  void add_copies_for(int begin, int end);
  void add_user_of(ggml_tensor* held, int device);
  void add_leaf(ggml_tensor* leaf, int device);
  void add(ggml_tensor* node, int device);

  const ScheduledGraph& scheduled_;
  ggml_cgraph graph_;
  std::vector<ggml_tensor*> nodes_;
  std::vector<int> node_buffers_;
  std::vector<ggml_tensor*> leaves_;
  std::vector<int> leaf_buffers_;
  std::deque<ggml_tensor> stand_ins_;  ///< For the scheduler's own tensors that the graph does not have.
  std::unordered_set<const ggml_tensor*> copies_ahead_;
  std::unordered_map<std::string, ggml_tensor*> latest_by_name_;
};

}  // namespace shardscope::shard
