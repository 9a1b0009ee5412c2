#pragma once

#include <deque>

#include "shard/executor/host_transport.h"
#include "shard/executor/member_backend.h"
#include "shard/memory/inbox.h"

namespace shardscope::shard {

/// What the devices work with, whichever way a program is run.
struct Team {
  explicit Team(const Setup& setup) : transport(setup.devices()) {
    for (const Member& member : setup.members) backends.emplace_back(member, setup);
  }

  /// Starts a device's copy of an input.
  void fetch(const Upload& upload, int device) const {
    ggml_tensor shard = upload.shards[device];
    ggml_backend_tensor_set_async(backends[device].get(), &shard, upload.data(), 0, upload.size);
  }

  std::deque<MemberBackend> backends;
  HostTransport transport;
};

}  // namespace shardscope::shard
