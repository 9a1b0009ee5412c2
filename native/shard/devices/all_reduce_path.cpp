#include "shard/devices/all_reduce_path.h"

#include <map>

#include "shard/error.h"

namespace shardscope::shard {

Path Path::named(const std::string& name) {
  const std::map<std::string, Path> paths{
      {"host", {Kind::host}},
      {"copies", {Kind::copies}},
      {"backend", {Kind::backend}},
      {"cuda-pinned", {Kind::cuda_pinned}},
      {"cuda-pinned-replay", {Kind::cuda_pinned, true}},
      {"cuda-peer", {Kind::cuda_peer}},
      {"cuda-peer-replay", {Kind::cuda_peer, true}},
  };
  const auto found = paths.find(name);
  if (found == paths.end()) throw Error("there is no all-reduce named \"" + name + "\"");
  return found->second;
}

}  // namespace shardscope::shard
