#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

// A worker keeps a graph that has a uid, and ggml's client then sends only that. But the worker forgets them all
// whenever a buffer is freed, and hangs up on a client that then names one. It also keeps 1,024, whatever their size.
//
// So each graph goes by an alias, which stands for one of a few slots on the worker. The connection sees frees and
// graphs in the order in which the worker does, and sends a graph again if the worker has forgotten it.

namespace shardscope::remote {

/// Gives the graphs that ran most recently on one device a slot each.
class GraphAliases {
 public:
  /// The same for as long as the graph keeps its slot, and never given again after that.
  uint64_t alias_of(uint64_t uid, int nodes);

 private:
  struct Entry {
    uint64_t uid;
    uint64_t alias;
    int nodes;
  };

  std::list<Entry> entries_;  ///< The latest first.
  std::unordered_map<uint64_t, std::list<Entry>::iterator> by_uid_;
  std::vector<uint64_t> free_slots_;
  int64_t nodes_ = 0;
};

/// Sees a client's messages to one worker.
class KeptGraphs {
 public:
  using Message = std::vector<uint8_t>;

  /// Whether a message with this first byte must be shown whole, however long it is.
  static bool concerns(uint8_t command);

  /// What to send in the message's place. It may change the message.
  const Message& pass(Message& message);

 private:
  struct Kept {
    Message message;
    bool is_on_worker;
  };

  std::map<std::pair<uint32_t, uint64_t>, Kept> graphs_;  ///< By device and slot.
};

}  // namespace shardscope::remote
