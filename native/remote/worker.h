#pragma once

#include <string>
#include <vector>

#include "ggml-cpp.h"

namespace shardscope::remote {

/// A connection to a worker. The worker serves nobody else while this object or any of its buffers lives. ggml aborts
/// whenever a worker does not answer.
class Worker {
 public:
  /// `address` is HOST:PORT. The key is empty for a stock server.
  Worker(const std::string& address, const std::string& key);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// These stay out of ggml's registry, because llama.cpp might otherwise pick one by itself.
  const std::vector<ggml_backend_dev_t>& devices() const { return devices_; }

 private:
  ggml_backend_ptr connection_;
  std::vector<ggml_backend_dev_t> devices_;
};

/// Finds a device of a connected worker. Returns null if none has that name.
ggml_backend_dev_t find_device(const std::string& name);

/// Serves the devices to clients that have the key, one client at a time. It ends only by throwing.
[[noreturn]] void serve(const std::string& address, const std::string& key, std::vector<ggml_backend_dev_t> devices,
                        int threads);

}  // namespace shardscope::remote
