#include "remote/worker.h"

#include <atomic>
#include <map>
#include <mutex>

#include "ggml-rpc.h"
#include "remote/caches.h"
#include "remote/keys.h"
#include "runtime/devices/lavapipe.h"
#include "runtime/errors.h"
#include "runtime/log.h"

namespace shardscope::remote {
namespace {

std::mutex connected_mutex;
std::map<std::string, ggml_backend_dev_t> connected;

/// ggml caches an endpoint's devices for good, but the next worker at that address may have other devices. ggml ignores
/// text after the port, so a suffix gives each connection its own endpoint. The few old records stay in memory.
std::string fresh_endpoint(const std::string& address) {
  static std::atomic<int> connections{0};
  return address + "#" + std::to_string(connections++);
}

}  // namespace

Worker::Worker(const std::string& address, const std::string& key) {
  set_key(address, key);
  const std::string endpoint = fresh_endpoint(address);
  connection_.reset(ggml_backend_rpc_init(endpoint.c_str(), 0));
  ggml_backend_reg_t server = ggml_backend_rpc_add_server(endpoint.c_str());
  for (size_t index = 0; server && index < ggml_backend_reg_dev_count(server); ++index) {
    ggml_backend_dev_t device = devices_.emplace_back(ggml_backend_reg_dev_get(server, index));
    make_caches_safe(device);
    const std::lock_guard lock(connected_mutex);
    connected[ggml_backend_dev_name(device)] = device;
  }
}

Worker::~Worker() {
  const std::lock_guard lock(connected_mutex);
  for (ggml_backend_dev_t device : devices_) {
    connected.erase(ggml_backend_dev_name(device));
    forget_graphs(device);
  }
}

ggml_backend_dev_t find_device(const std::string& name) {
  const std::lock_guard lock(connected_mutex);
  const auto found = connected.find(name);
  return found == connected.end() ? nullptr : found->second;
}

void serve(const std::string& address, const std::string& key, std::vector<ggml_backend_dev_t> devices, int threads) {
  set_key(address, key);
  for (ggml_backend_dev_t device : devices) runtime::fill_descriptor_sets_if_lavapipe(device);
  const runtime::LoggedError error;
  ggml_backend_rpc_start_server(address.c_str(), nullptr, threads, devices.size(), devices.data());
  throw runtime::Refusal("The worker cannot serve " + address + ": " + error.message() + ". Try another port.");
}

}  // namespace shardscope::remote
