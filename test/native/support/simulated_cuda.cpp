#include "support/simulated_cuda.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>

#include "ggml-cpp.h"
#include "ggml-impl.h"

namespace shardscope::test {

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
      if (node->name[0] != '\0' && machine->failing_function == node->name) return GGML_STATUS_FAILED;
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

  static void synchronize(ggml_backend_t backend) {
    const Lock lock(machine->mutex_);
    ++machine->host_waits;
    machine->streams.finish(of(backend).stream);
  }

  /// Only with pinned memory does the host not wait for it.
  static void transfer(ggml_backend_t backend, void* to, const void* from, size_t size, const void* on_host) {
    const Lock lock(machine->mutex_);
    Point& stream = of(backend).stream;
    EXPECT_TRUE(machine->reaches(stream.context, on_host == to ? from : to, size));
    machine->streams.queue(stream, [=] { std::memcpy(to, from, size); });
    if (machine->reaches(kHost, on_host, size)) return;
    ++machine->cards[stream.context].blocking_copies;
    machine->streams.finish(stream);
  }

  /// It runs on the source's stream, and the target's waits for it. It does not wait for the target's earlier work.
  static bool copy(ggml_backend_t from, ggml_backend_t to, const ggml_tensor* source, ggml_tensor* target) {
    if (from->iface.graph_compute != compute || ggml_backend_buffer_is_host(source->buffer)) return false;
    const Lock lock(machine->mutex_);
    const size_t size = ggml_nbytes(source);
    EXPECT_TRUE(machine->reaches(of(from).stream.context, source->data, size));
    EXPECT_TRUE(machine->reaches(of(to).stream.context, target->data, size));
    machine->sent_bytes += size;
    machine->streams.queue(of(from).stream, [=, in = source->data, out = target->data] { std::memcpy(out, in, size); });
    machine->streams.wait(of(to).stream, of(from).stream);
    return true;
  }

  using Communicator = std::vector<ggml_backend_t>;

  static void* connect(ggml_backend_t* backends, size_t count) { return new Communicator(backends, backends + count); }
  static void disconnect(void* communicator) { delete static_cast<Communicator*>(communicator); }

  static bool all_reduce(void* communicator, ggml_tensor** tensors) {
    const Communicator& pair = *static_cast<Communicator*>(communicator);
    if (pair.size() != 2 || !machine->has_all_reduce) return false;
    const Lock lock(machine->mutex_);
    EXPECT_EQ(ggml_nbytes(tensors[0]) % 16, 0U) << "CUDA's all-reduce would abort";
    for (const int side : {0, 1})
      EXPECT_TRUE(machine->reaches(of(pair[side]).stream.context, tensors[side]->data, ggml_nbytes(tensors[side])));
    ++machine->backend_sums;
    machine->sent_bytes += 2 * ggml_nbytes(tensors[0]);
    machine->streams.wait(of(pair[0]).stream, of(pair[1]).stream);
    machine->streams.queue(of(pair[0]).stream, [both = std::array{*tensors[0], *tensors[1]}] { add_pair(both); });
    machine->streams.wait(of(pair[1]).stream, of(pair[0]).stream);
    return true;
  }

  static void add_pair(const std::array<ggml_tensor, 2>& both) {
    const char* threshold = std::getenv("GGML_CUDA_AR_BF16_THRESHOLD");
    const bool rounds = machine->rounds_sums || !threshold || std::strcmp(threshold, "0") != 0;
    const bool is_wide = both[0].type == GGML_TYPE_F32;
    for (int64_t index = 0; index < ggml_nelements(both.data()); ++index) {
      float sum = 0;
      for (const ggml_tensor& summand : both) {
        const float value = is_wide ? static_cast<float*>(summand.data)[index]
                                    : GGML_BF16_TO_FP32(static_cast<ggml_bf16_t*>(summand.data)[index]);
        if ((summand.flags & GGML_TENSOR_FLAG_COMPUTE) != 0)
          sum += rounds ? GGML_BF16_TO_FP32(GGML_FP32_TO_BF16(value)) : value;
      }
      for (const ggml_tensor& summand : both) {
        if (is_wide) static_cast<float*>(summand.data)[index] = sum;
        if (!is_wide) static_cast<ggml_bf16_t*>(summand.data)[index] = GGML_FP32_TO_BF16(sum);
      }
    }
  }

  static void* find(ggml_backend_reg_t /*registry*/, const char* name) {
    const std::map<std::string, void*> functions{
        {"ggml_backend_comm_init", reinterpret_cast<void*>(connect)},
        {"ggml_backend_comm_free", reinterpret_cast<void*>(disconnect)},
        {"ggml_backend_comm_allreduce_tensor", reinterpret_cast<void*>(all_reduce)},
    };
    return functions.count(name) != 0 ? functions.at(name) : nullptr;
  }

  static ggml_backend_t start(ggml_backend_dev_t device, const char* params) {
    ggml_backend_i interface {};
    interface.get_name = [](ggml_backend_t) { return "CUDA"; };
    interface.free = [](ggml_backend_t backend) {
      delete &of(backend);
      delete backend;
    };
    interface.graph_compute = compute;
    interface.synchronize = synchronize;
    interface.set_tensor_async = [](ggml_backend_t backend, ggml_tensor* to, const void* from, size_t at, size_t size) {
      transfer(backend, static_cast<char*>(to->data) + at, from, size, from);
    };
    interface.get_tensor_async = [](ggml_backend_t backend, const ggml_tensor* from, void* to, size_t at, size_t size) {
      transfer(backend, to, static_cast<char*>(from->data) + at, size, to);
    };
    interface.cpy_tensor_async = copy;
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

SimulatedCuda::SimulatedCuda(int count, unsigned seed) : cards(count), streams(seed) {
  machine = this;
  registry_.iface.get_name = [](ggml_backend_reg_t) { return "CUDA"; };
  registry_.iface.get_proc_address = Backend::find;
  pinned_.iface = ggml_backend_cpu_buffer_type()->iface;
  pinned_.iface.alloc_buffer = [](ggml_backend_buffer_type_t, size_t size) { return machine->allocate_pinned(size); };
  for (TestDevice& card : cards) become_cuda(card);
}

SimulatedCuda::~SimulatedCuda() {
  machine = nullptr;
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

ggml_backend_buffer_t SimulatedCuda::allocate_pinned(size_t size) {
  ggml_backend_buffer_t buffer = allocate_on_heap(size);
  buffer->buft = &pinned_;
  buffer->iface.free_buffer = [](ggml_backend_buffer_t self) {
    if (machine) {
      const Lock lock(machine->mutex_);
      machine->regions_.erase(static_cast<const char*>(ggml_backend_buffer_get_base(self)));
    }
    ggml_aligned_free(self->context, self->size);
  };
  return note(buffer, kHost);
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
