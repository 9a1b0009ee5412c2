#include "shard/executor/all_reduce/copy_reducer.h"

#include <algorithm>

#include "ggml-backend-impl.h"

namespace shardscope::shard {

CopyReducer::CopyReducer(MemberBackends& backends)
    : backends_(backends), slots_(backends), is_asynchronous_(probe_asynchronous_copies()) {
  if (is_asynchronous_) start_receivers();
}

Reducer::Sum CopyReducer::prepare(const Shards& summands) {
  const int devices = int(summands.size());
  const Range all{0, size_t(ggml_nelements(summands.front()))};
  const int parts = all.size() > kSmallSumValues ? devices : 1;
  const auto sequence = std::make_shared<Sequence>();
  for (int part = 0; part < parts; ++part) add_part(*sequence, summands, all.part(part, parts));

  // Each device starts with its next neighbour, so that no two send to the same one at once.
  const auto distance = [&](const Copy& copy) { return (copy.to - copy.from + devices) % devices; };
  for (std::vector<Copy>* copies : {&sequence->scatter, &sequence->gather}) {
    std::stable_sort(copies->begin(), copies->end(),
                     [&](const Copy& one, const Copy& other) { return distance(one) < distance(other); });
  }

  // A copy is queued on two devices, so one thread queues all copies.
  return [this, sequence, parts](int /*device*/, const Barrier& barrier) {
    barrier.wait([&] {
      run_copies(sequence->scatter, parts > 1);
      for (int device = 0; device < parts; ++device) backends_[device].start(sequence->additions[device].graph());
      run_copies(sequence->gather, parts > 1);
    });
  };
}

/// The only way to know is to try. Within one device, Vulkan would copy without waiting for the source.
bool CopyReducer::probe_asynchronous_copies() {
  Workspace tensors;
  const auto word_on = [&](int device, int slot) { return tensors.in_slot(slots_, device, slot, GGML_TYPE_F32, 1); };
  bool all_can = true;
  for (int from = 0; from < int(backends_.size()); ++from) {
    for (int to = 0; to < int(backends_.size()); ++to) {
      if (from == to) continue;
      const auto copy = backends_[to].get()->iface.cpy_tensor_async;
      all_can = all_can && copy && backends_[from].member().device != backends_[to].member().device &&
                copy(backends_[from].get(), backends_[to].get(), word_on(from, from), word_on(to, from));
    }
  }
  for (MemberBackend& backend : backends_) backend.wait();
  return all_can;
}

void CopyReducer::start_receivers() {
  for (const MemberBackend& backend : backends_) {
    ggml_backend_dev_t device = backend.member().device;
    Receiver receiver{ggml_backend_ptr(ggml_backend_dev_init(device, nullptr)),
                      ggml_backend_event_ptr(ggml_backend_event_new(device))};
    if (!receiver.backend || !receiver.has_received) return receivers_.clear();
    receivers_.push_back(std::move(receiver));
  }
}

void CopyReducer::add_part(Sequence& sequence, const Shards& summands, Range range) {
  const int rank = int(sequence.additions.size());
  Workspace& tensors = sequence.tensors;
  ggml_tensor* own = tensors.part_of(*summands[rank], range);
  Shards terms(summands.size(), own);
  for (int other = 0; other < int(summands.size()); ++other) {
    if (other == rank) continue;
    ggml_tensor* theirs = tensors.part_of(*summands[other], range);
    terms[other] = tensors.in_slot(slots_, rank, other, own->type, range.size());
    sequence.scatter.push_back({other, rank, theirs, terms[other]});
    sequence.gather.push_back({rank, other, own, theirs});
  }

  HelperGraph& addition = sequence.additions.emplace_back();
  ggml_tensor* sum = terms.front();
  for (int next = 1; next < int(terms.size()); ++next) {
    // The running sum overwrites the device's own term once that term has been added.
    ggml_tensor* longer = tensors.all_of(next < rank ? *terms.front() : *own);
    addition.add(backends_[rank].member(), longer, GGML_OP_ADD, sum, terms[next]);
    sum = longer;
  }
  addition.finish();
}

void CopyReducer::run_copies(const std::vector<Copy>& copies, bool is_both_ways) {
  if (!is_asynchronous_) {
    for (MemberBackend& backend : backends_) backend.wait();
    for (const Copy& copy : copies) ggml_backend_tensor_copy(copy.source, copy.target);
    return;
  }
  const bool uses_receivers = is_both_ways && !receivers_.empty();
  for (const Copy& copy : copies) {
    ggml_backend_t target = uses_receivers ? receivers_[copy.to].backend.get() : backends_[copy.to].get();
    ggml_backend_tensor_copy_async(backends_[copy.from].get(), target, copy.source, copy.target);
  }
  for (size_t device = 0; uses_receivers && device < receivers_.size(); ++device) {
    const auto& [receiver, has_received] = receivers_[device];
    ggml_backend_event_record(has_received.get(), receiver.get());
    ggml_backend_event_wait(backends_[device].get(), has_received.get());
  }
}

}  // namespace shardscope::shard
