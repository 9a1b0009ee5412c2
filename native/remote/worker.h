#pragma once

#include <string>
#include <vector>

#include "ggml-cpp.h"

namespace shardscope::remote {

/// A connection to a worker, which serves nobody else for as long as this or any of its buffers lives.
/// ggml aborts if a worker does not answer, now or later.
class Worker {
 public:
  /// `address` is HOST:PORT. The key is empty for a stock server.
  Worker(const std::string& address, const std::string& key);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// ggml's registry never lists these, or llama.cpp might pick one by itself.
  const std::vector<ggml_backend_dev_t>& devices() const { return devices_; }

 private:
  ggml_backend_ptr connection_;
  std::vector<ggml_backend_dev_t> devices_;
};

/// Among those of the workers that are connected. Null if there is none of that name.
ggml_backend_dev_t find_device(const std::string& name);

/// Serves these devices to one client after another, if it has the key. It ends only by throwing.
[[noreturn]] void serve(const std::string& address, const std::string& key, std::vector<ggml_backend_dev_t> devices,
                        int threads);

}  // namespace shardscope::remote
