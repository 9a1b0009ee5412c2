#pragma once

#include <memory>
#include <vector>

#include "ggml-cpp.h"
#include "shard/ggml/device.h"
#include "shard/ggml/scheduled_graph.h"
#include "shard/inspect/snapshot.h"

namespace shardscope::shard {

/// Allocates and compiles a dry run's graph on devices without memory, to show what a real step would do. It changes
/// the graph's weights and caches for good.
class DryStep {
 public:
  /// The setups are in the order in which scheduled graphs number them.
  explicit DryStep(std::vector<Setup> setups);

  /// Sizes compute memory for this graph, as llama.cpp does for its largest.
  void reserve(const ScheduledGraph& scheduled);

  /// Allocates for a graph that another context runs on the same devices. The two contexts may share weights.
  void set_aside(const ScheduledGraph& scheduled);

  /// A node that cannot be lowered becomes the snapshot's failure. Throws `Error` if memory cannot be laid out.
  Snapshot run(const ScheduledGraph& scheduled);

 private:
  ggml_gallocr_ptr make_allocator() const;
  void allocate_planned(const ScheduledGraph& scheduled);

  std::vector<std::unique_ptr<Device>> devices_;
  std::vector<ggml_backend_buffer_ptr> buffers_;
  ggml_gallocr_ptr allocator_;
  std::vector<ggml_gallocr_ptr> other_allocators_;
};

}  // namespace shardscope::shard
