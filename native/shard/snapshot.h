#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shard/layout.h"
#include "shard/recording.h"
#include "shard/state.h"

namespace shardscope::shard {

class Device;

/// One step, as plain data. extension/protocol/snapshot.ts documents the fields.
struct Snapshot {
  struct Member {
    std::string name;
    size_t weight_bytes = 0;
    size_t cache_bytes = 0;
    size_t compute_bytes = 0;
  };

  struct Buffer {
    int device;
    std::string usage;
    size_t size;
  };

  struct Shard {
    int device;
    Shape shape;
    std::optional<int> buffer;
    size_t offset;
    size_t bytes;
    std::vector<std::array<int64_t, 2>> ranges;
  };

  struct Node {
    std::string name;
    std::string op;
    std::string type;
    Shape shape;
    std::vector<int> sources;
    std::optional<int> view_of;
    State::Kind kind = State::Kind::host;
    std::optional<int> axis;
    int64_t period = 0;
    std::string rule;
    std::vector<Shard> shards;
  };

  struct Collective {
    std::string kind;
    int node;
    std::optional<int> user;
    size_t bytes;
    std::string reason;
    bool fallback;
  };

  // The ids of buffers and nodes are their indices.
  std::vector<Member> devices;
  std::vector<Buffer> buffers;
  std::vector<Node> nodes;
  std::vector<Collective> collectives;
};

/// Describes the programs of one step. The members of all the devices are numbered in a row.
Snapshot describe(const std::vector<const Device*>& devices, const Programs& programs);

}  // namespace shardscope::shard
