#pragma once

#include <memory>

#include "shard/executor/crew.h"
#include "shard/program.h"
#include "shard/setup.h"

namespace shardscope::shard {

/// Runs programs on all members at once.
class Executor {
 public:
  explicit Executor(const Setup& setup);

  /// Returns when every device has finished. Throws `Error`, or `Stall`.
  void run(const std::shared_ptr<const Program>& program);

 private:
  struct Devices;

  std::shared_ptr<Devices> devices_;
  Crew crew_;
};

}  // namespace shardscope::shard
