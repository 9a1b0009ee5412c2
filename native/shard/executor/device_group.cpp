#include "shard/executor/device_group.h"

#include <algorithm>
#include <cstring>

namespace shardscope::shard {
namespace {

/// Enough for the logits of a long draft. Larger reads are rare, and not worth pinned memory.
constexpr size_t kMostStagedBytes = size_t{32} << 20;

}  // namespace

DeviceGroup::DeviceGroup(const Setup& setup) : converter(setup.devices()) {
  for (const Member& member : setup.members) backends.emplace_back(member, setup);
  reducer = make_reducer(setup, backends);
}

void DeviceGroup::download(const std::vector<Download>& pieces) {
  const auto is_direct = [](const Download& piece) {
    return piece.size > kMostStagedBytes || ggml_backend_buffer_is_host(piece.shard.buffer);
  };
  if (std::all_of(pieces.begin(), pieces.end(), is_direct)) return download_sequentially(pieces);

  std::vector<const char*> staged;
  staged.reserve(pieces.size());
  for (const Download& piece : pieces)
    staged.push_back(backends[piece.device].start_read(piece.shard, piece.offset, piece.size));
  for (size_t index = 0; index < pieces.size(); ++index) {
    backends[pieces[index].device].wait();
    std::memcpy(pieces[index].target, staged[index], pieces[index].size);
  }
}

}  // namespace shardscope::shard
