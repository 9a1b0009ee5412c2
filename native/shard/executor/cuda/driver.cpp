#include "shard/executor/cuda/driver.h"

#ifdef __linux__
#include <dlfcn.h>
#endif

namespace shardscope::shard::cuda {

std::shared_ptr<const Driver> Driver::open() {
#ifdef __linux__
  // Never closed: ggml's CUDA backend holds it too.
  if (void* library = dlopen("libcuda.so.1", RTLD_NOW))
    return std::make_shared<Driver>([library](const char* name) { return dlsym(library, name); });
#endif
  throw Error("NVIDIA's driver for Linux, libcuda.so.1, was not found");
}

void* Driver::find(const char* name) const {
  void* address = lookup_(name);
  if (!address) throw Error(std::string("NVIDIA's driver is too old to have ") + name);
  return address;
}

void Driver::check(const char* name, int status) const {
  if (status == kSuccess) return;
  const char* text = nullptr;
  name_error.status(status, &text);
  throw Error(std::string(name) + " gave " + (text ? text : "error " + std::to_string(status)));
}

}  // namespace shardscope::shard::cuda
