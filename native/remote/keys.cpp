#include "remote/keys.h"

#include <map>
#include <mutex>

namespace shardscope::remote {
namespace {

std::mutex keys_mutex;
std::map<std::string, std::string> keys_by_address;

}  // namespace

void set_key(const std::string& address, const std::string& key) {
  const std::lock_guard lock(keys_mutex);
  keys_by_address[address] = key;
}

std::string key_of(const std::string& address) {
  const std::lock_guard lock(keys_mutex);
  return keys_by_address[address];
}

}  // namespace shardscope::remote
