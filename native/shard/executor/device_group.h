#pragma once

#include <memory>
#include <vector>

#include "shard/executor/all_reduce/reducer.h"
#include "shard/executor/converter.h"
#include "shard/executor/member_backend.h"
#include "shard/memory/staging_buffer.h"
#include "shard/memory/transfer.h"

namespace shardscope::shard {

/// The members' backends, and the means for collectives between them. All runners share it.
struct DeviceGroup {
  explicit DeviceGroup(const Setup& setup);

  /// Starts a device's copy of an input.
  void fetch(const Upload& upload, int device) {
    backends[device].start_write(upload.shards[device], upload.data(), upload.size);
  }

  /// Reads from idle devices side by side, at most one piece from each.
  void download(const std::vector<Download>& pieces);

  MemberBackends backends;
  std::unique_ptr<Reducer> reducer;
  Converter converter;
};

}  // namespace shardscope::shard
