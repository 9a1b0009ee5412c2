#include "runtime/devices/host_memory.h"

#ifdef __linux__

#include <sys/mman.h>

#include <map>

#include "ggml-backend-impl.h"
#include "ggml-cpp.h"
#include "ggml-impl.h"
#include "shard/memory/repacking.h"

namespace shardscope::runtime {
namespace {

constexpr size_t kSmallestMapped = size_t{1} << 20;

std::map<ggml_backend_buffer_type_t, decltype(ggml_backend_buffer_type_i::alloc_buffer)> stock_allocators;

/// Every CPU buffer type keeps its memory in the buffer's context. So a mapped buffer can borrow a small one's
/// functions.
ggml_backend_buffer_t map_buffer(ggml_backend_buffer_type_t type, size_t size) {
  const ggml_backend_buffer_ptr small(stock_allocators.at(type)(type, ggml_backend_buft_get_alignment(type)));
  void* memory = small ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
  if (memory == MAP_FAILED) {
    GGML_LOG_ERROR("%s: failed to allocate %zu MiB on the host\n", __func__, size >> 20);
    return nullptr;
  }
  ggml_backend_buffer_i interface = small->iface;
  interface.free_buffer = [](ggml_backend_buffer_t self) { munmap(self->context, self->size); };
  return ggml_backend_buffer_init(type, interface, memory, size);
}

void map_large_buffers(ggml_backend_buffer_type_t type) {
  stock_allocators.try_emplace(type, type->iface.alloc_buffer);
  type->iface.alloc_buffer = [](ggml_backend_buffer_type_t self, size_t size) {
    return size < kSmallestMapped ? stock_allocators.at(self)(self, size) : map_buffer(self, size);
  };
}

}  // namespace

void keep_large_buffers_from_malloc() {
  map_large_buffers(ggml_backend_cpu_buffer_type());
  for (auto* type : shard::repacking_types(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU))) {
    map_large_buffers(type);
  }
}

}  // namespace shardscope::runtime

#else

// On macOS ggml maps its own memory, and on Windows a DLL has an allocator of its own.
void shardscope::runtime::keep_large_buffers_from_malloc() {}

#endif
