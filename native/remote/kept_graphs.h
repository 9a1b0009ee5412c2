#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

// A worker caches each graph that has a uid, and ggml's client then sends only the uid. That has two faults. The worker
// forgets all graphs when a buffer is freed, and hangs up if a client then names one. It also keeps 1,024 graphs,
// whatever their size.
//
// So each graph gets an alias, which maps to one of a few slots on the worker. The connection sees frees and graphs in
// the same order as the worker, and sends a forgotten graph again.

namespace shardscope::remote {

/// Gives the graphs that ran most recently on one device a slot each.
class GraphAliases {
 public:
  /// Returns the graph's alias. It stays the same while the graph keeps its slot, and is never reused.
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

/// Tracks which graphs a worker has, by watching the client's messages.
class KeptGraphs {
 public:
  using Message = std::vector<uint8_t>;

  /// Whether `pass` needs the whole of a message with this command, however long it is.
  static bool concerns(uint8_t command);

  /// Returns what to send in place of the message. It may change the message.
  const Message& pass(Message& message);

 private:
  struct Kept {
    Message message;
    bool is_on_worker;
  };

  std::map<std::pair<uint32_t, uint64_t>, Kept> graphs_;  ///< By device and slot.
};

}  // namespace shardscope::remote
