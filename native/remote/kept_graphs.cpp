#include "remote/kept_graphs.h"

#include <atomic>
#include <cstring>

#include "ggml-rpc.h"

namespace shardscope::remote {
namespace {

/// This stays below the worker's own limit, at which it drops all graphs. Slots count from 1, since 0 means no uid.
constexpr uint64_t kSlots = 1000;

/// Enough for several steps of the largest model. A node costs the worker about a kilobyte.
constexpr int64_t kMostKeptNodes = 40000;

uint64_t slot_of(uint64_t alias) {
  return alias % (kSlots + 1);
}

// ggml keeps its protocol private. These messages start with a command, an 8-byte length, a device and a uid.
static_assert(RPC_PROTO_MAJOR_VERSION == 8, "Compare these with ggml-rpc.cpp.");
constexpr uint8_t kFreeBuffer = 4;
constexpr uint8_t kCompute = 10;
constexpr uint8_t kRecompute = 16;
constexpr size_t kDeviceOffset = 9;
constexpr size_t kUidOffset = 13;

template <typename Number>
Number read_at(const KeptGraphs::Message& message, size_t offset) {
  Number number = 0;
  std::memcpy(&number, &message.at(offset), sizeof number);
  return number;
}

}  // namespace

uint64_t GraphAliases::alias_of(uint64_t uid, int nodes) {
  if (const auto known = by_uid_.find(uid); known != by_uid_.end()) {
    entries_.splice(entries_.begin(), entries_, known->second);
    return known->second->alias;
  }
  while (!entries_.empty() && (entries_.size() == kSlots || nodes_ + nodes > kMostKeptNodes)) {
    const Entry& oldest = entries_.back();
    free_slots_.push_back(slot_of(oldest.alias));
    nodes_ -= oldest.nodes;
    by_uid_.erase(oldest.uid);
    entries_.pop_back();
  }
  if (free_slots_.empty()) free_slots_.push_back(entries_.size() + 1);

  static std::atomic<uint64_t> aliases{0};
  entries_.push_front({uid, ++aliases * (kSlots + 1) + free_slots_.back(), nodes});
  free_slots_.pop_back();
  by_uid_[uid] = entries_.begin();
  nodes_ += nodes;
  return entries_.front().alias;
}

bool KeptGraphs::concerns(uint8_t command) {
  return command == kCompute;
}

const KeptGraphs::Message& KeptGraphs::pass(Message& message) {
  const uint8_t command = message.front();
  if (command == kFreeBuffer) {
    for (auto& [place, graph] : graphs_) graph.is_on_worker = false;
  }
  const uint64_t slot =
      command == kCompute || command == kRecompute ? slot_of(read_at<uint64_t>(message, kUidOffset)) : 0;
  if (slot == 0) return message;

  std::memcpy(&message[kUidOffset], &slot, sizeof slot);
  Kept& graph = graphs_[{read_at<uint32_t>(message, kDeviceOffset), slot}];
  if (command == kCompute) graph = {message, true};
  return std::exchange(graph.is_on_worker, true) ? message : graph.message;
}

}  // namespace shardscope::remote
