#pragma once

#include <map>
#include <memory>

#include "shard/compile/program.h"

namespace shardscope::shard {

/// Caches what a runner has prepared for each program. Entries of freed programs are dropped.
template <typename Prepared>
class PerProgram {
 public:
  /// The first call for a program constructs it from the program and the arguments.
  template <typename... Arguments>
  std::shared_ptr<Prepared> get(const std::shared_ptr<const Program>& program, Arguments&... arguments) {
    if (const auto known = entries_.find(program); known != entries_.end()) return known->second;
    for (auto entry = entries_.begin(); entry != entries_.end();)
      entry = entry->first.expired() ? entries_.erase(entry) : std::next(entry);
    return entries_[program] = std::make_shared<Prepared>(*program, arguments...);
  }

 private:
  std::map<std::weak_ptr<const Program>, std::shared_ptr<Prepared>, std::owner_less<>> entries_;
};

}  // namespace shardscope::shard
