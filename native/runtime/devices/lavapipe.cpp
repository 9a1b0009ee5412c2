#include "runtime/devices/lavapipe.h"

#ifdef __linux__

#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "ggml-backend-impl.h"
#include "runtime/devices/library.h"
#include "shard/devices/member.h"

namespace shardscope::runtime {
namespace {

/// The bindings in each of ggml's descriptor sets: its MAX_PARAMETER_COUNT.
constexpr uint32_t kBindings = 12;

// VkDescriptorBufferInfo, VkWriteDescriptorSet and vkUpdateDescriptorSets. Our build has no Vulkan headers.
struct BoundBuffer {
  uint64_t buffer, offset, range;
};
struct SetWrite {
  uint32_t structure_type;
  const void* next;
  uint64_t set;
  uint32_t first_binding, first_element, count, descriptor_type;
  const void* images;
  const BoundBuffer* buffers;
  const void* texel_views;
};
using UpdateSets = void(void* device, uint32_t write_count, const SetWrite* writes, uint32_t copy_count,
                        const void* copies);

UpdateSets* update_sets = nullptr;

void update_whole_sets(void* device, uint32_t write_count, const SetWrite* writes, uint32_t copy_count,
                       const void* copies) {
  if (write_count != 1 || writes->count >= kBindings)
    return update_sets(device, write_count, writes, copy_count, copies);
  std::array<BoundBuffer, kBindings> buffers{};
  std::fill(std::copy_n(writes->buffers, writes->count, buffers.begin()), buffers.end(), writes->buffers[0]);
  SetWrite whole = *writes;
  whole.count = kBindings;
  whole.buffers = buffers.data();
  update_sets(device, 1, &whole, copy_count, copies);
}

/// The backend does not export its table of Vulkan functions. So this searches the ELF segment that holds its registry.
int redirect_in_segment_of(dl_phdr_info* library, size_t /*size*/, void* registry) {
  for (const auto* segment = library->dlpi_phdr; segment != library->dlpi_phdr + library->dlpi_phnum; ++segment) {
    const uintptr_t begin = library->dlpi_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD || reinterpret_cast<uintptr_t>(registry) - begin >= segment->p_memsz) continue;
    auto** first = reinterpret_cast<UpdateSets**>(GGML_PAD(begin, sizeof(void*)));
    std::replace(first, first + segment->p_memsz / sizeof(void*) - 1, update_sets, &update_whole_sets);
    return 1;
  }
  return 0;
}

}  // namespace

void fill_descriptor_sets_if_lavapipe(ggml_backend_dev_t device) {
  if (!shard::belongs_to(device, "Vulkan") || !std::strstr(ggml_backend_dev_description(device), "llvmpipe")) return;
  static std::once_flag is_redirected;
  std::call_once(is_redirected, [device] {
    update_sets = Library("libvulkan.so.1").find<UpdateSets>("vkUpdateDescriptorSets");
    if (update_sets) dl_iterate_phdr(redirect_in_segment_of, device->reg);
  });
}

}  // namespace shardscope::runtime

#else

void shardscope::runtime::fill_descriptor_sets_if_lavapipe(ggml_backend_dev_t /*device*/) {}

#endif
