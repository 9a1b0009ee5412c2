#pragma once

#include <vector>

#include "shard/executor/all_reduce/reducer.h"
#include "shard/executor/all_reduce/workspace.h"

namespace shardscope::shard {

/// Sums with ggml's copies between devices. A device receives the other summands, adds them in device order, and sends
/// the sum back. The first device does all of a small sum, which takes the fewest calls. Each device does one part of a
/// large sum, which spreads the bytes over all links.
///
/// Nothing waits for the host if the backend copies asynchronously, as CUDA's does. Otherwise each copy blocks.
class CopyReducer : public Reducer {
 public:
  explicit CopyReducer(MemberBackends& backends);

  Sum prepare(const Shards& summands) override;

 private:
  struct Copy {
    int from;
    int to;
    ggml_tensor* source;
    ggml_tensor* target;
  };

  struct Sequence {
    Workspace tensors;
    std::vector<Copy> scatter;
    std::vector<HelperGraph> additions;  ///< By device, for those that have a part.
    std::vector<Copy> gather;
  };

  /// An asynchronous copy blocks all later work on its target, so a device could not send while it receives. A second
  /// backend on the same device receives instead.
  struct Receiver {
    ggml_backend_ptr backend;
    ggml_backend_event_ptr has_received;
  };

  bool probe_asynchronous_copies();
  void start_receivers();

  /// Assigns this range to the next device.
  void add_part(Sequence& sequence, const Shards& summands, Range range);
  void run_copies(const std::vector<Copy>& copies, bool is_both_ways);

  MemberBackends& backends_;
  Slots slots_;
  bool is_asynchronous_;
  std::vector<Receiver> receivers_;
};

}  // namespace shardscope::shard
