// `npm run kernels` compiles this to kernels.ptx. The tests also compile it for the host.

#include "kernels.h"

#ifdef __CUDA__
#define SHARDSCOPE_DEVICE __attribute__((device, always_inline)) inline
#else
#define SHARDSCOPE_DEVICE inline
#endif

namespace shardscope::shard::cuda {

using Index = unsigned long long;
using FloatQuad = float __attribute__((vector_size(16)));
using WordQuad = unsigned __attribute__((vector_size(16)));

template <typename Value>
SHARDSCOPE_DEVICE Value load(const KernelArguments& arguments, unsigned source, Index index) {
  return static_cast<const Value*>(arguments.sources[source])[index];
}

template <typename Value>
SHARDSCOPE_DEVICE void store(const KernelArguments& arguments, Index index, Value value) {
  for (unsigned target = 0; target < arguments.target_count; ++target)
    static_cast<Value*>(arguments.targets[target])[index] = value;
}

/// A load from another device takes microseconds, so several are started before the first is waited for.
template <typename Value>
SHARDSCOPE_DEVICE Value sum(const KernelArguments& arguments, Index index) {
  constexpr unsigned kAtOnce = 8;
  Value total = {};
  for (unsigned first = 0; first < arguments.source_count; first += kAtOnce) {
    Value terms[kAtOnce] = {};
#pragma GCC unroll 8
    for (unsigned term = 0; term < kAtOnce; ++term) {
      if (first + term < arguments.source_count) terms[term] = load<Value>(arguments, first + term, index);
    }
#pragma GCC unroll 8
    for (const Value& term : terms) total += term;
  }
  return total;
}

SHARDSCOPE_DEVICE void sum_as_thread(const KernelArguments& arguments, Index thread, Index threads) {
  for (Index quad = thread; quad < arguments.quads; quad += threads)
    store(arguments, quad, sum<FloatQuad>(arguments, quad));
  for (Index word = 4 * arguments.quads + thread; word < arguments.words; word += threads)
    store(arguments, word, sum<float>(arguments, word));
}

SHARDSCOPE_DEVICE void copy_as_thread(const KernelArguments& arguments, Index thread, Index threads) {
  for (Index quad = thread; quad < arguments.quads; quad += threads)
    store(arguments, quad, load<WordQuad>(arguments, 0, quad));
  for (Index word = 4 * arguments.quads + thread; word < arguments.words; word += threads)
    store(arguments, word, load<unsigned>(arguments, 0, word));
}

#ifdef __CUDA__
SHARDSCOPE_DEVICE Index this_thread() {
  return __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
}

SHARDSCOPE_DEVICE Index all_threads() {
  return __nvvm_read_ptx_sreg_nctaid_x() * __nvvm_read_ptx_sreg_ntid_x();
}

extern "C" __attribute__((global)) void shardscope_sum(const KernelArguments arguments) {
  sum_as_thread(arguments, this_thread(), all_threads());
}

extern "C" __attribute__((global)) void shardscope_copy(const KernelArguments arguments) {
  copy_as_thread(arguments, this_thread(), all_threads());
}
#endif

}  // namespace shardscope::shard::cuda
