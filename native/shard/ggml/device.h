#pragma once

#include <string>

#include "ggml-backend-impl.h"
#include "shard/devices/setup.h"
#include "shard/memory/memory.h"

namespace shardscope::shard {

/// Presents several real devices to ggml as one GPU. It must outlive the buffers, backends and programs made from it.
class Device {
 public:
  /// `registry` is only for a device that ggml discovers by itself, such as a plug-in's.
  explicit Device(Setup setup, ggml_backend_reg_t registry = nullptr);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  ggml_backend_dev_t get() { return &handle_; }
  const Setup& setup() const { return setup_; }
  Memory& memory() { return memory_; }
  const Memory& memory() const { return memory_; }

 private:
  static Device& of(ggml_backend_dev_t handle) { return *static_cast<Device*>(handle->context); }

  ggml_backend_dev_props properties() const;
  bool supports(const ggml_tensor& operation) const;
  bool offloads(const ggml_tensor& operation) const;
  ggml_backend_buffer_type_t pinned_memory() const;

  Setup setup_;
  std::string description_;
  ggml_backend_device handle_;
  Memory memory_;
};

}  // namespace shardscope::shard
