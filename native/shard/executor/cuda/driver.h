#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "shard/error.h"

// The few functions of NVIDIA's driver API that we call. We declare them here and find them by name. So the build needs
// no CUDA toolkit, and running needs only what ggml's CUDA backend needs.

namespace shardscope::shard::cuda {

using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Kernel = struct OpaqueKernel*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Capture = struct OpaqueCapture*;  ///< `CUgraph`.
using Replay = struct OpaqueReplay*;    ///< `CUgraphExec`.

constexpr int kSuccess = 0;
constexpr int kNotReady = 600;
constexpr int kPeerAlreadyEnabled = 704;
constexpr unsigned kNonBlockingStream = 1;
constexpr int kRelaxedCapture = 2;
constexpr int kCapabilityMajor = 75;
constexpr int kHasVirtualMemory = 102;

class Driver {
 public:
  /// Returns null for a name that it does not know.
  using Lookup = std::function<void*(const char* name)>;

  /// Throws `Error` if a function is missing.
  explicit Driver(Lookup lookup) : lookup_(std::move(lookup)) {}
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// Opens the machine's driver. Throws `Error` if there is none.
  static std::shared_ptr<const Driver> open();

 private:
  void* find(const char* name) const;
  void check(const char* name, int status) const;

  Lookup lookup_;

 public:
  template <typename... Arguments>
  class Function {
   public:
    Function(const Driver* driver, const char* name)
        : driver_(*driver), name_(name), address_(reinterpret_cast<int (*)(Arguments...)>(driver->find(name))) {}

    /// Throws `Error`.
    void operator()(Arguments... arguments) const { check(status(arguments...)); }

    int status(Arguments... arguments) const { return address_(arguments...); }
    void check(int status) const { driver_.check(name_, status); }

   private:
    const Driver& driver_;
    const char* name_;
    int (*address_)(Arguments...);
  };

  Function<int, const char**> name_error{this, "cuGetErrorName"};
  Function<Context*> get_context{this, "cuCtxGetCurrent"};
  Function<Context> set_context{this, "cuCtxSetCurrent"};
  Function<Context, unsigned> enable_peer{this, "cuCtxEnablePeerAccess"};
  Function<Context> disable_peer{this, "cuCtxDisablePeerAccess"};
  Function<int*> get_device{this, "cuCtxGetDevice"};
  Function<int*, int, int> get_attribute{this, "cuDeviceGetAttribute"};

  Function<Module*, const void*> load_module{this, "cuModuleLoadData"};
  Function<Module> unload_module{this, "cuModuleUnload"};
  Function<Kernel*, Module, const char*> find_kernel{this, "cuModuleGetFunction"};

  Function<Stream*, unsigned, int> create_stream{this, "cuStreamCreateWithPriority"};
  Function<Stream> destroy_stream{this, "cuStreamDestroy_v2"};
  Function<Stream> query_stream{this, "cuStreamQuery"};
  Function<Event, Stream> record_event{this, "cuEventRecord"};
  Function<Stream, Event, unsigned> wait_for_event{this, "cuStreamWaitEvent"};
  Function<void*, const void*, size_t, Stream> copy{this, "cuMemcpyAsync"};

  /// Blocks and threads in three dimensions each, shared memory, stream, arguments, and options.
  Function<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, void**> launch{
      this, "cuLaunchKernel"};

  Function<Stream, int> begin_capture{this, "cuStreamBeginCapture_v2"};
  Function<Stream, Capture*> end_capture{this, "cuStreamEndCapture"};
  Function<Capture> destroy_capture{this, "cuGraphDestroy"};
  Function<Replay*, Capture, unsigned long long> instantiate{this, "cuGraphInstantiateWithFlags"};
  Function<Replay, Stream> replay{this, "cuGraphLaunch"};
  Function<Replay> destroy_replay{this, "cuGraphExecDestroy"};
};

/// Wraps a driver object in a pointer that destroys it.
template <typename Object>
std::shared_ptr<Object> own(Object* object, const Driver::Function<Object*>& destroy) {
  return {object, [&destroy](Object* owned) { destroy.status(owned); }};
}

}  // namespace shardscope::shard::cuda
