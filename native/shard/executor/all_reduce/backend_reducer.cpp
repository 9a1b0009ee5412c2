#include "shard/executor/all_reduce/backend_reducer.h"

#include <algorithm>

#include "shard/devices/cuda.h"
#include "shard/executor/all_reduce/host_reducer.h"

namespace shardscope::shard {
namespace {

ggml_backend_comm_allreduce_tensor_t find_all_reduce(const MemberBackends& backends) {
  const Member& first = backends.front().member();
  for (const MemberBackend& backend : backends) {
    if (ggml_backend_dev_backend_reg(backend.member().device) != ggml_backend_dev_backend_reg(first.device))
      throw Error(first.name + " and " + backend.member().name + " are of different backends");
  }
  if (first.is_remote()) throw Error("ggml's links between workers listen on every interface without a key");
  const auto function =
      find_function<ggml_backend_comm_allreduce_tensor_t>(first.device, "ggml_backend_comm_allreduce_tensor");
  if (!function) throw Error("the backend of " + first.name + " has no all-reduce of its own");
  return function;
}

/// A backend reads a tensor without the COMPUTE flag as zeros. Vulkan sends F16 unless the tensor is an F32 product.
ggml_tensor as_summand(ggml_tensor tensor, bool counts, bool is_exact) {
  tensor.flags = counts ? GGML_TENSOR_FLAG_COMPUTE : 0;
  tensor.op = GGML_OP_MUL_MAT;
  tensor.op_params[0] = is_exact ? GGML_PREC_F32 : GGML_PREC_DEFAULT;
  return tensor;
}

}  // namespace

BackendReducer::BackendReducer(MemberBackends& backends, bool allows_f16)
    : backends_(backends), slots_(backends), allows_f16_(allows_f16), all_reduce_(find_all_reduce(backends)) {
  const int devices = int(backends.size());
  int paired = 1;
  while (2 * paired <= devices) paired *= 2;

  // Each device beyond a power of two gives its summand to a partner first, and gets the sum from that partner last.
  for (int extra = paired; extra < devices; ++extra) exchanges_.push_back(connect(extra - paired, extra));
  for (int distance = 1; distance < paired; distance *= 2) {
    for (int device = 0; device < paired; ++device) {
      if ((device & distance) == 0) exchanges_.push_back(connect(device, device + distance));
    }
  }
  for (int extra = 0; extra < devices - paired; ++extra)
    exchanges_.push_back({exchanges_[extra].devices, exchanges_[extra].communicator, true});
}

Reducer::Sum BackendReducer::prepare(const Shards& summands) {
  const auto rounding = allows_f16_ && Narrowed::pays_for(summands)
                            ? std::make_shared<const Narrowed>(summands, GGML_TYPE_F16, backends_, slots_)
                            : nullptr;
  return [this, summands, rounding](int /*device*/, const Barrier& barrier) {
    barrier.wait([&] {
      // A broadcast must not round, or its target would differ from the other devices.
      for (const Exchange& exchange : exchanges_)
        run(exchange, summands, exchange.is_broadcast ? nullptr : rounding.get());
    });
  };
}

BackendReducer::Exchange BackendReducer::connect(int first, int second) {
  ggml_backend_dev_t device = backends_[first].member().device;
  std::array pair{backends_[first].get(), backends_[second].get()};
  void* opened = find_function<ggml_backend_comm_init_t>(device, "ggml_backend_comm_init")(pair.data(), pair.size());
  const std::string refusal = "the backend offers no all-reduce between " + backends_[first].member().name + " and " +
                              backends_[second].member().name;
  if (!opened) throw Error(refusal);
  Exchange exchange{{first, second},
                    {opened, find_function<ggml_backend_comm_free_t>(device, "ggml_backend_comm_free")}};

  // CUDA's backend also connects cards that it cannot serve, and then declines every sum. So test with one sum.
  std::array<ggml_tensor*, 2> words{};
  for (const int side : {0, 1})
    words[side] =
        probes_.in_slot(slots_, exchange.devices[side], 0, GGML_TYPE_F32, cuda::kAllReduceAlignment / sizeof(float));
  const bool is_served = all_reduce_(opened, words.data());
  for (const int member : exchange.devices) backends_[member].wait();
  if (!is_served) throw Error(refusal);
  return exchange;
}

void BackendReducer::run(const Exchange& exchange, const Shards& summands, const Narrowed* rounding) {
  const auto [first, second] = exchange.devices;
  if (rounding) {
    // Vulkan rounds only what a device sends. Rounding what it keeps as well gives both devices the same bits.
    for (const int device : exchange.devices) {
      backends_[device].start(rounding->narrow[device].graph());
      backends_[device].start(rounding->widen[device].graph());
    }
  }
  ggml_tensor one = as_summand(*summands[first], true, !rounding);
  ggml_tensor other = as_summand(*summands[second], !exchange.is_broadcast, !rounding);
  std::array both{&one, &other};
  if (ggml_nbytes(&one) % cuda::kAllReduceAlignment != 0 || !all_reduce_(exchange.communicator.get(), both.data()))
    sum_on_host(exchange, summands);
}

/// The fallback for a sum that the backend declines.
void BackendReducer::sum_on_host(const Exchange& exchange, const Shards& summands) {
  const ggml_tensor& like = *summands.front();
  std::vector<void*> values;
  for (const int device : exchange.devices) {
    values.push_back(backends_[device].start_read(*summands[device], 0, ggml_nbytes(&like)));
    backends_[device].wait();
  }
  if (!exchange.is_broadcast) sum_in_place(like.type, values, {0, size_t(ggml_nelements(&like))});
  for (const int device : exchange.devices)
    ggml_backend_tensor_set(summands[device], values.front(), 0, ggml_nbytes(&like));
}

}  // namespace shardscope::shard
