#include "shard/executor/all_reduce/narrowing.h"

namespace shardscope::shard {

Narrowed::Narrowed(const Shards& summands, ggml_type type, const MemberBackends& backends, Slots& slots) {
  for (int device = 0; device < int(summands.size()); ++device) {
    const auto convert = [&](HelperGraph& helper, const ggml_tensor& from, const ggml_tensor& to) {
      helper.add(backends[device].member(), tensors.all_of(to), GGML_OP_CPY, tensors.all_of(from), tensors.all_of(to));
      helper.finish();
    };
    const ggml_tensor& wide = *summands[device];
    shards.push_back(tensors.in_slot(slots, device, 0, type, size_t(ggml_nelements(&wide))));
    convert(narrow.emplace_back(), wide, *shards.back());
    convert(widen.emplace_back(), *shards.back(), wide);
  }
}

Reducer::Sum NarrowingReducer::prepare(const Shards& summands) {
  if (!Narrowed::pays_for(summands)) return inner_->prepare(summands);
  const auto narrowed = std::make_shared<const Narrowed>(summands, type_, backends_, slots_);
  return [this, narrowed, sum = inner_->prepare(narrowed->shards)](int device, const Barrier& barrier) {
    backends_[device].start(narrowed->narrow[device].graph());
    sum(device, barrier);
    backends_[device].start(narrowed->widen[device].graph());
  };
}

}  // namespace shardscope::shard
