#include "shard/ggml/device.h"

#include <algorithm>
#include <set>

#include "shard/error.h"
#include "shard/ggml/backend.h"
#include "shard/split/layout.h"
#include "shard/split/rules.h"

namespace shardscope::shard {
namespace {

/// llama.cpp asks every device's registry for optional functions.
ggml_backend_reg_t empty_registry() {
  static ggml_backend_reg registry{
      GGML_BACKEND_API_VERSION,
      {[](ggml_backend_reg_t) { return "Shard"; }, [](ggml_backend_reg_t) { return size_t{0}; }}};
  return &registry;
}

Setup completed(Setup setup) {
  if (setup.members.empty() || setup.devices() > kMaxDevices) {
    throw Error("there must be 1 to " + std::to_string(kMaxDevices) + " devices, not " +
                std::to_string(setup.devices()));
  }
  assign_numa_nodes(setup.members, find_numa_nodes());
  return setup;
}

/// A member may decline a whole matrix as too large, yet accept its shard.
bool supports_share_of_product(const Member& member, const ggml_tensor& product, int devices) {
  ggml_tensor matrix = *product.src[0];
  ggml_tensor share = product;
  share.src[0] = &matrix;
  share.ne[0] = matrix.ne[1] = (matrix.ne[1] + devices - 1) / devices;
  for (ggml_tensor* tensor : {&matrix, &share}) dense_layout(*tensor, Pattern(), 0).apply_to(*tensor);
  return ggml_backend_dev_supports_op(member.device, &share);
}

}  // namespace

Device::Device(Setup setup, ggml_backend_reg_t registry)
    : setup_(completed(std::move(setup))),
      description_(setup_.description()),
      handle_{{}, registry ? registry : empty_registry(), this},
      memory_(setup_, &handle_) {
  using Handle = ggml_backend_dev_t;
  ggml_backend_device_i& interface = handle_.iface;
  interface.get_name = [](Handle handle) { return of(handle).setup_.name.c_str(); };
  interface.get_description = [](Handle handle) { return of(handle).description_.c_str(); };
  interface.get_type = [](Handle) { return GGML_BACKEND_DEVICE_TYPE_GPU; };
  interface.get_props = [](Handle handle, ggml_backend_dev_props* props) { *props = of(handle).properties(); };
  interface.get_memory = [](Handle handle, size_t* free, size_t* total) {
    const ggml_backend_dev_props props = of(handle).properties();
    *free = props.memory_free;
    *total = props.memory_total;
  };
  interface.get_buffer_type = [](Handle handle) { return of(handle).memory_.type(); };
  interface.supports_buft = [](Handle handle, ggml_backend_buffer_type_t type) { return type->device == handle; };
  interface.supports_op = [](Handle handle, const ggml_tensor* operation) { return of(handle).supports(*operation); };
  interface.offload_op = [](Handle handle, const ggml_tensor* operation) { return of(handle).offloads(*operation); };
  interface.get_host_buffer_type = [](Handle handle) { return of(handle).pinned_memory(); };
  interface.init_backend = [](Handle handle, const char* /*params*/) {
    return or_logged<ggml_backend_t>(nullptr, [&] { return Backend::create(of(handle).setup_, of(handle).memory_); });
  };
}

ggml_backend_dev_props Device::properties() const {
  ggml_backend_dev_props props{setup_.name.c_str(), description_.c_str(), 0, 0, GGML_BACKEND_DEVICE_TYPE_GPU};
  props.caps.mmap_support = true;
  if (setup_.stands_for_member) {
    ggml_backend_dev_props own{};
    ggml_backend_dev_get_props(setup_.members.front().device, &own);
    props.caps.async = own.caps.async;
    props.caps.events = own.caps.events;
  }
  std::set<ggml_backend_dev_t> counted;
  for (const Member& member : setup_.members) {
    size_t free = 0;
    size_t total = 0;
    if (counted.insert(member.device).second) ggml_backend_dev_memory(member.device, &free, &total);
    props.memory_free += free;
    props.memory_total += total;
  }
  return props;
}

/// Each member gets a copy of the host's weight, so all must want the operation.
bool Device::offloads(const ggml_tensor& operation) const {
  return std::all_of(setup_.members.begin(), setup_.members.end(),
                     [&](const Member& member) { return ggml_backend_dev_offload_op(member.device, &operation); });
}

/// A dry run pins nothing.
ggml_backend_buffer_type_t Device::pinned_memory() const {
  const bool has_none = setup_.is_dry || setup_.staging_memory() == ggml_backend_cpu_buffer_type();
  return has_none ? nullptr : setup_.staging_memory();
}

bool Device::supports(const ggml_tensor& operation) const {
  const bool multiplies_weight = is_matrix_product(operation) && operation.src[0]->op == GGML_OP_NONE;
  return std::all_of(setup_.members.begin(), setup_.members.end(), [&](const Member& member) {
    return ggml_backend_dev_supports_op(member.device, &operation) ||
           (multiplies_weight && supports_share_of_product(member, operation, setup_.devices()));
  });
}

}  // namespace shardscope::shard
