#include "shard/executor/converter.h"

#include <algorithm>
#include <cstring>

#include "shard/memory/transfer.h"
#include "shard/split/layout.h"

namespace shardscope::shard {
namespace {

template <typename Index>
void rebase(std::vector<char>& packed, const Pattern& target, int device) {
  for (size_t at = 0; at < packed.size(); at += sizeof(Index)) {
    Index index = 0;
    std::memcpy(&index, &packed[at], sizeof index);
    if (index < 0 || !holds(target.run_at(index).mask, device)) {
      throw Error("index " + std::to_string(index) + " of a transposed cache lies in another device's shard");
    }
    index = Index(target.held_before(device, index));
    std::memcpy(&packed[at], &index, sizeof index);
  }
}

}  // namespace

void Converter::convert(const Program& program, const Convert& instruction, int device, const Barrier& barrier) {
  const ggml_tensor& node = program.graph[instruction.node].tensor;
  const auto size = int64_t(dense_bytes(node));
  const ByteRange have{in_bytes(instruction.have, node.type), 0, size};
  const ByteRange need{in_bytes(instruction.need, node.type), 0, size};
  std::vector<char>& packed = lanes_[device].packed;
  std::vector<char>& whole = lanes_[instruction.gathers ? 0 : device].whole;

  read_dense(*instruction.from[device], packed);
  if (!instruction.gathers || device == 0) whole.resize(std::max(whole.size(), size_t(size)));
  if (instruction.gathers) barrier.wait();
  have.unpack(device, packed.data(), whole.data(), instruction.gathers);
  if (instruction.gathers) barrier.wait();
  packed.resize(need.local_size(device));
  need.pack(device, whole.data(), packed.data());
  if (instruction.gathers) barrier.wait();

  if (instruction.rebase)
    (node.type == GGML_TYPE_I64 ? rebase<int64_t> : rebase<int32_t>)(packed, *instruction.rebase, device);
  if (!packed.empty()) ggml_backend_tensor_set(instruction.to[device], packed.data(), 0, packed.size());
}

}  // namespace shardscope::shard
