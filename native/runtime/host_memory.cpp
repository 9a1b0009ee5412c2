#include "runtime/host_memory.h"

#ifdef __linux__

#include <sys/mman.h>

#include "ggml-backend-impl.h"
#include "ggml-impl.h"

namespace shardscope::runtime {
namespace {

constexpr size_t kLargestFromMalloc = size_t{1} << 30;

ggml_backend_buffer_t map_buffer(ggml_backend_buffer_type_t type, size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    GGML_LOG_ERROR("%s: failed to allocate %zu MiB on the host\n", __func__, size >> 20);
    return nullptr;
  }
  ggml_backend_buffer_t buffer = ggml_backend_cpu_buffer_from_ptr(memory, size);
  buffer->buft = type;
  buffer->iface.free_buffer = [](ggml_backend_buffer_t self) { munmap(self->context, self->size); };
  return buffer;
}

/// AMX's type calls `malloc` itself, so it can only be told to take several buffers. Repacking's uses the plain type.
void limit_extra_types(ggml_backend_dev_t cpu) {
  void* list = ggml_backend_reg_get_proc_address(cpu->reg, "ggml_backend_dev_get_extra_bufts");
  if (!list) return;
  for (auto* type = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(list)(cpu); type && *type; ++type) {
    (*type)->iface.get_max_size = [](ggml_backend_buffer_type_t) { return kLargestFromMalloc; };
  }
}

}  // namespace

void keep_large_buffers_from_malloc() {
  auto& allocate = ggml_backend_cpu_buffer_type()->iface.alloc_buffer;
  static const auto from_malloc = allocate;
  allocate = [](ggml_backend_buffer_type_t type, size_t size) {
    return size > kLargestFromMalloc ? map_buffer(type, size) : from_malloc(type, size);
  };
  limit_extra_types(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU));
}

}  // namespace shardscope::runtime

#else

// On macOS ggml maps its own memory, and on Windows a DLL has an allocator of its own.
void shardscope::runtime::keep_large_buffers_from_malloc() {}

#endif
