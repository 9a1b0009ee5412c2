#include <gtest/gtest.h>

#include <cstring>

#include "shard/executor/cuda/kernels.cu"
#include "support/simulated_cuda.h"

namespace shardscope::test {
namespace {

using Graph = std::shared_ptr<SimulatedStreams::Graph>;
using Kernel = decltype(&shard::cuda::sum_as_thread);

constexpr int kFailure = 999;

/// Contexts are the cards' numbers, from 1.
void* handle_of(int card) {
  return reinterpret_cast<void*>(intptr_t(card + 1));
}
int card_of(void* context) {
  return int(reinterpret_cast<intptr_t>(context)) - 1;
}

}  // namespace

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

  static void get_attribute(int* value, int attribute, int /*device*/) {
    *value = attribute == shard::cuda::kCapabilityMajor ? machine->capability : int(machine->has_virtual_memory);
  }

  static void record(Point* event, Point* stream) { machine->streams.record(*event, *stream); }
  static void wait(Point* stream, Point* event, unsigned /*flags*/) { machine->streams.wait(*stream, *event); }
  static void begin_capture(Point* stream, int /*mode*/) { machine->streams.begin_capture(*stream); }
  static void disable_peer(void* peer) { machine->enabled_peers.erase({current_context, card_of(peer)}); }
  static void get_device(int* device) { *device = current_context; }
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

shard::Path SimulatedCuda::path(const std::string& name) {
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
  shard::Path path = shard::Path::named(name);
  path.driver = std::make_shared<shard::cuda::Driver>([](const char* function) { return functions.at(function); });
  return path;
}

}  // namespace shardscope::test
