#include "support/simulated_cuda.h"

#include <gtest/gtest.h>

#include <cstring>

#include "ggml-cpp.h"
#include "ggml-impl.h"
#include "shard/cuda/kernels.cu"

namespace shardscope::test {
namespace {

using Point = SimulatedStreams::Point;
using Graph = std::shared_ptr<SimulatedStreams::Graph>;
using Kernel = decltype(&shard::cuda::sum_as_thread);
using Lock = std::lock_guard<std::mutex>;

constexpr int kHost = -1;
constexpr int kFailure = 999;

SimulatedCuda* machine = nullptr;
thread_local int current_context = kHost;

/// Contexts are the cards' numbers, from 1.
void* handle_of(int card) {
  return reinterpret_cast<void*>(intptr_t(card + 1));
}
int card_of(void* context) {
  return int(reinterpret_cast<intptr_t>(context)) - 1;
}

}  // namespace

/// ggml's CUDA backend, as far as we depend on its ways.
struct SimulatedCuda::Backend {
  ggml_backend_ptr inner;
  Point stream;
  std::map<const ggml_tensor*, std::string> seen;

  static Backend& of(ggml_backend_t backend) { return *static_cast<Backend*>(backend->context); }

  static ggml_status compute(ggml_backend_t backend, ggml_cgraph* graph) {
    const Lock lock(machine->mutex_);
    Backend& self = of(backend);
    current_context = self.stream.context;
    std::string bytes;
    for (int index = 0; index < graph->n_nodes; ++index) {
      ggml_tensor* node = graph->nodes[index];
      bytes.append(reinterpret_cast<const char*>(node), sizeof *node);
      if (ggml_op_is_empty(node->op)) continue;
      if (machine->failing_function == node->name) return GGML_STATUS_FAILED;
      ++machine->launches;
      machine->streams.queue(self.stream, [&self, node]() mutable {
        ggml_cgraph one{0, 1, 0, &node};
        ggml_backend_graph_compute(self.inner.get(), &one);
      });
    }
    const bool is_known = std::exchange(self.seen[graph->nodes[0]], bytes) == bytes;
    EXPECT_FALSE(is_known && self.stream.capture) << "ggml would begin a capture within ours";
    return GGML_STATUS_SUCCESS;
  }

  static ggml_backend_t start(ggml_backend_dev_t device, const char* params) {
    ggml_backend_i interface {};
    interface.get_name = [](ggml_backend_t) { return "CUDA"; };
    interface.free = [](ggml_backend_t backend) {
      delete &of(backend);
      delete backend;
    };
    interface.graph_compute = compute;
    interface.synchronize = [](ggml_backend_t backend) {
      const Lock lock(machine->mutex_);
      ++machine->host_waits;
      machine->streams.finish(of(backend).stream);
    };
    interface.event_record = [](ggml_backend_t backend, ggml_backend_event_t event) {
      const Lock lock(machine->mutex_);
      machine->streams.record(*static_cast<Point*>(event->context), of(backend).stream);
    };
    interface.event_wait = [](ggml_backend_t backend, ggml_backend_event_t event) {
      const Lock lock(machine->mutex_);
      machine->streams.wait(of(backend).stream, *static_cast<Point*>(event->context));
    };
    ggml_backend_ptr inner(machine->plain_device_.init_backend(device, params));
    ggml_guid_t guid = inner->guid;
    return new ggml_backend{guid, interface, device, new Backend{std::move(inner), {machine->index_of(device)}}};
  }
};

/// Each function has the arguments that NVIDIA documents, with its handles as what they point to here.
struct SimulatedCuda::Driver {
  static int succeeded(bool is_ok = true) { return is_ok ? shard::cuda::kSuccess : kFailure; }

  static int enable_peer(void* peer, unsigned /*flags*/) {
    if (machine->peers == Peers::refused) return kFailure;
    const bool is_new = machine->enabled_peers.emplace(current_context, card_of(peer)).second;
    return is_new ? succeeded() : shard::cuda::kPeerAlreadyEnabled;
  }

  static int find_kernel(Kernel* kernel, const char* ptx, const char* name) {
    *kernel = std::strcmp(name, "shardscope_sum") == 0 ? shard::cuda::sum_as_thread : shard::cuda::copy_as_thread;
    return succeeded(std::strstr(ptx, (".entry " + std::string(name) + "(").c_str()) != nullptr);
  }

  static int queue(Point* stream, std::function<void()> work) {
    EXPECT_EQ(stream->context, current_context);
    ++machine->launches;
    machine->streams.queue(*stream, std::move(work));
    return succeeded();
  }

  static int copy(void* to, const void* from, size_t size, Point* stream) {
    EXPECT_TRUE(machine->reaches(stream->context, to, size) && machine->reaches(stream->context, from, size));
    return queue(stream, [=] { std::memcpy(to, from, size); });
  }

  static int launch(Kernel kernel, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned block_size,
                    unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared*/, Point* stream, void** list,
                    void** /*options*/) {
    auto arguments = *static_cast<shard::cuda::KernelArguments*>(list[0]);
    const auto is_usable = [&](const void* address) {
      const bool is_aligned = arguments.quads == 0 || reinterpret_cast<uintptr_t>(address) % 16 == 0;
      return is_aligned && machine->reaches(stream->context, address, arguments.words * 4);
    };
    EXPECT_TRUE(std::all_of(arguments.sources, arguments.sources + arguments.source_count, is_usable));
    EXPECT_TRUE(std::all_of(arguments.targets, arguments.targets + arguments.target_count, is_usable));
    if (machine->peers == Peers::lose_writes && arguments.target_count == machine->cards.size())
      --arguments.target_count;
    return queue(stream, [kernel, arguments, threads = blocks * block_size] {
      for (unsigned thread = 0; thread < threads; ++thread) kernel(arguments, thread, threads);
    });
  }

  static int end_capture(Point* stream, Graph** graph) {
    const Graph captured = machine->streams.end_capture(*stream);
    *graph = captured ? new Graph(captured) : nullptr;
    return succeeded(captured != nullptr);
  }

  static int replay(Graph* graph, Point* stream) {
    ++machine->launches;
    machine->streams.launch(**graph, *stream);
    return succeeded();
  }

  static int query(Point* stream) { return machine->streams.finish(*stream) ? succeeded() : shard::cuda::kNotReady; }

  static void record(Point* event, Point* stream) { machine->streams.record(*event, *stream); }
  static void wait(Point* stream, Point* event, unsigned /*flags*/) { machine->streams.wait(*stream, *event); }
  static void begin_capture(Point* stream, int /*mode*/) { machine->streams.begin_capture(*stream); }
  static void disable_peer(void* peer) { machine->enabled_peers.erase({current_context, card_of(peer)}); }
  static void get_device(int* device) { *device = current_context; }
  static void get_attribute(int* value, int /*attribute*/, int /*device*/) { *value = machine->has_virtual_memory; }
  static void name_error(int /*status*/, const char** name) { *name = "CUDA_ERROR_UNKNOWN"; }
  static void get_context(void** context) { *context = handle_of(current_context); }
  static void set_context(void* context) { current_context = card_of(context); }
  static void load_module(const void** module, const void* ptx) { *module = ptx; }
  static void unload_module(void* /*module*/) {}
  static void create_stream(Point** stream, unsigned /*flags*/, int /*rank*/) { *stream = new Point{current_context}; }
  static void destroy_stream(Point* stream) { delete stream; }
  static void instantiate(Graph** replay, Graph* graph, unsigned long long /*flags*/) { *replay = new Graph(*graph); }
  static void destroy_graph(Graph* graph) { delete graph; }
  static void destroy_replay(Graph* graph) { delete graph; }

  /// The function as the driver exports it: locked, with a status, and failing if the test says so.
  template <auto kFunction>
  static std::pair<std::string, void*> entry(const char* name) {
    return {name, exported<kFunction>(name, kFunction)};
  }

  template <auto kFunction, typename Result, typename... Arguments>
  static void* exported(const char* name, Result (* /*signature*/)(Arguments...)) {
    static const char* const own_name = name;
    return reinterpret_cast<void*>(+[](Arguments... arguments) -> int {
      const Lock lock(machine->mutex_);
      if (machine->failing_function == own_name) return kFailure;
      if constexpr (std::is_void_v<Result>) {
        return kFunction(arguments...), succeeded();
      } else {
        return kFunction(arguments...);
      }
    });
  }
};

SimulatedCuda::SimulatedCuda(int count, unsigned seed) : cards(count), streams(seed) {
  machine = this;
  registry_.iface.get_name = [](ggml_backend_reg_t) { return "CUDA"; };
  pinned_.iface = ggml_backend_cpu_buffer_type()->iface;
  pinned_.iface.alloc_buffer = [](ggml_backend_buffer_type_t type, size_t size) {
    ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
    buffer->buft = type;
    return machine->note(buffer, kHost);
  };
  for (TestDevice& card : cards) become_cuda(card);
}

SimulatedCuda::~SimulatedCuda() {
  machine = nullptr;
}

std::shared_ptr<const shard::cuda::Driver> SimulatedCuda::driver() {
  static const std::map<std::string, void*> functions{
      Driver::entry<Driver::name_error>("cuGetErrorName"),
      Driver::entry<Driver::get_context>("cuCtxGetCurrent"),
      Driver::entry<Driver::set_context>("cuCtxSetCurrent"),
      Driver::entry<Driver::enable_peer>("cuCtxEnablePeerAccess"),
      Driver::entry<Driver::disable_peer>("cuCtxDisablePeerAccess"),
      Driver::entry<Driver::get_device>("cuCtxGetDevice"),
      Driver::entry<Driver::get_attribute>("cuDeviceGetAttribute"),
      Driver::entry<Driver::load_module>("cuModuleLoadData"),
      Driver::entry<Driver::unload_module>("cuModuleUnload"),
      Driver::entry<Driver::find_kernel>("cuModuleGetFunction"),
      Driver::entry<Driver::create_stream>("cuStreamCreateWithPriority"),
      Driver::entry<Driver::destroy_stream>("cuStreamDestroy_v2"),
      Driver::entry<Driver::query>("cuStreamQuery"),
      Driver::entry<Driver::record>("cuEventRecord"),
      Driver::entry<Driver::wait>("cuStreamWaitEvent"),
      Driver::entry<Driver::copy>("cuMemcpyAsync"),
      Driver::entry<Driver::launch>("cuLaunchKernel"),
      Driver::entry<Driver::begin_capture>("cuStreamBeginCapture_v2"),
      Driver::entry<Driver::end_capture>("cuStreamEndCapture"),
      Driver::entry<Driver::destroy_graph>("cuGraphDestroy"),
      Driver::entry<Driver::instantiate>("cuGraphInstantiateWithFlags"),
      Driver::entry<Driver::replay>("cuGraphLaunch"),
      Driver::entry<Driver::destroy_replay>("cuGraphExecDestroy"),
  };
  return std::make_shared<shard::cuda::Driver>([](const char* name) { return functions.at(name); });
}

void SimulatedCuda::become_cuda(TestDevice& card) {
  ggml_backend_device& device = *card.get();
  plain_device_ = device.iface;
  device.reg = &registry_;
  device.iface.init_backend = Backend::start;
  device.iface.get_host_buffer_type = [](ggml_backend_dev_t) { return &machine->pinned_; };
  device.iface.event_new = [](ggml_backend_dev_t self) {
    current_context = machine->index_of(self);
    return new ggml_backend_event{self, new Point{current_context}};
  };
  device.iface.event_synchronize = [](ggml_backend_dev_t, ggml_backend_event_t event) {
    const Lock lock(machine->mutex_);
    machine->streams.finish(*static_cast<Point*>(event->context));
  };
  device.iface.event_free = [](ggml_backend_dev_t, ggml_backend_event_t event) {
    delete static_cast<Point*>(event->context);
    delete event;
  };

  ggml_backend_buffer_type& memory = *ggml_backend_dev_buffer_type(&device);
  plain_memory_ = memory.iface;
  memory.iface.alloc_buffer = [](ggml_backend_buffer_type_t type, size_t size) {
    return machine->note(machine->plain_memory_.alloc_buffer(type, size), machine->index_of(type->device));
  };
}

ggml_backend_buffer_t SimulatedCuda::note(ggml_backend_buffer_t buffer, int card) {
  const Lock lock(mutex_);
  const auto* base = static_cast<const char*>(ggml_backend_buffer_get_base(buffer));
  regions_.erase(regions_.lower_bound(base), regions_.lower_bound(base + buffer->size));
  regions_[base] = {buffer->size, card};
  return buffer;
}

bool SimulatedCuda::reaches(int card, const void* address, size_t size) const {
  const auto* begin = static_cast<const char*>(address);
  const auto next = regions_.upper_bound(begin);
  if (next == regions_.begin()) return false;
  const auto& [base, region] = *std::prev(next);
  const bool is_allowed = region.card == kHost || region.card == card || enabled_peers.count({card, region.card}) != 0;
  return is_allowed && begin + size <= base + region.size;
}

int SimulatedCuda::index_of(ggml_backend_dev_t device) {
  return int(std::find_if(cards.begin(), cards.end(), [&](TestDevice& card) { return card.get() == device; }) -
             cards.begin());
}

}  // namespace shardscope::test
