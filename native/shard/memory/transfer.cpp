#include "shard/memory/transfer.h"

#include <cstring>
#include <map>
#include <new>
#include <vector>

#include "shard/memory/result_sizes.h"
#include "shard/memory/storage.h"
#include "shard/split/layout.h"

namespace shardscope::shard {
namespace {

/// Holds a device's packed part of a range. It uses a ggml buffer, since a weight's shard can be too large for
/// `malloc`.
class PackedPart {
 public:
  explicit PackedPart(size_t size) : buffer_(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size)) {
    if (!buffer_) throw std::bad_alloc();
  }

  char* data() const { return static_cast<char*>(ggml_backend_buffer_get_base(buffer_.get())); }

 private:
  ggml_backend_buffer_ptr buffer_;
};

/// An access to a view is an access to a range of its root.
class Access {
 public:
  Access(const ggml_tensor& tensor, size_t offset, size_t size)
      : root_(*root_of(&tensor)), storage_(Storage::of(root_)) {
    storage_.pass_on_usage(root_.buffer->usage);
    begin_ = int64_t(offset) + (static_cast<const char*>(tensor.data) - static_cast<const char*>(root_.data));
    size_ = size;
    if (StagingBuffer* staging = storage_.staging()) staging->deliver();
  }

  /// A write of the whole root replaces its value, and so its state too. So does any write to an input: of the host's
  /// experts, llama.cpp copies only those that a step uses.
  void mirror_if_replaced() {
    if (size_ == ggml_nbytes(&root_) || root_.op == GGML_OP_NONE) storage_.set_state(root_, State{});
  }

  State state() const { return storage_.state_of(root_); }

  ByteRange range() const { return {in_bytes(state().pattern, root_.type), begin_, begin_ + int64_t(size_)}; }

  /// Calls `visit(device, shard, range)` for each device that holds some of the range.
  template <typename Visit>
  void for_each_shard(Visit visit) const {
    const Pattern pattern = state().pattern;
    const ByteRange range = this->range();
    for (int device = 0; device < storage_.devices(); ++device) {
      if (range.local_size(device) == 0) continue;
      ggml_tensor shard = storage_.shard_of(root_, pattern, device);
      visit(device, shard, range);
    }
  }

 private:
  const ggml_tensor& root_;
  Storage& storage_;
  int64_t begin_;
  size_t size_;
};

/// Stages a write of a whole input, for the devices to fetch later. Returns false for any other write.
bool stage_input(const ggml_tensor& tensor, const void* data, size_t size) {
  // Staging memory is pinned for good, so the host's largest weights go without.
  constexpr size_t kLargestStaged = size_t{64} << 20;
  if (tensor.view_src || ResultSize::of(tensor) || size != ggml_nbytes(&tensor) || size > kLargestStaged) return false;
  Storage& storage = Storage::of(tensor);
  if (!storage.staging()) return false;
  storage.pass_on_usage(tensor.buffer->usage);
  storage.set_state(tensor, State{});
  std::vector<ggml_tensor> shards;
  shards.reserve(storage.devices());
  for (int device = 0; device < storage.devices(); ++device)
    shards.push_back(storage.shard_of(tensor, Pattern(), device));
  storage.staging()->put(std::move(shards), data, size);
  return true;
}

/// Sums on the host, in the same order as an all-reduce. The summands stay as they are.
void read_summands(const Access& access, void* data, size_t size) {
  std::vector<float> sum(size / sizeof(float));
  std::vector<float> summand(sum.size());
  access.for_each_shard([&](int /*device*/, ggml_tensor& shard, const ByteRange& range) {
    ggml_backend_tensor_get(&shard, summand.data(), range.begin, sum.size() * sizeof(float));
    for (size_t index = 0; index < sum.size(); ++index) sum[index] += summand[index];
  });
  std::memcpy(data, sum.data(), sum.size() * sizeof(float));
}

}  // namespace

std::optional<size_t> ByteRange::start_if_unbroken(int device) const {
  int64_t start = begin;
  while (start < end && !holds(pattern.run_at(start).mask, device)) start += pattern.run_at(start).length;
  const auto size = int64_t(local_size(device));
  const bool is_unbroken = pattern.held_before(device, start + size) - pattern.held_before(device, start) == size;
  return is_unbroken ? std::optional(size_t(start - begin)) : std::nullopt;
}

void ByteRange::pack(int device, const char* whole, char* packed) const {
  pattern.for_each_run(begin, end, [&](int64_t from, int64_t to, DeviceMask mask) {
    if (!holds(mask, device)) return;
    std::memcpy(packed, whole + (from - begin), to - from);
    packed += to - from;
  });
}

void ByteRange::unpack(int device, const char* packed, char* whole, bool only_if_first) const {
  pattern.for_each_run(begin, end, [&](int64_t from, int64_t to, DeviceMask mask) {
    if (!holds(mask, device)) return;
    const bool is_first = (mask & (only(device) - 1)) == 0;
    if (is_first || !only_if_first) std::memcpy(whole + (from - begin), packed, to - from);
    packed += to - from;
  });
}

void read_dense(const ggml_tensor& tensor, std::vector<char>& dense) {
  dense.resize(dense_bytes(tensor));
  if (dense.empty()) return;
  if (ggml_is_contiguous(&tensor)) return ggml_backend_tensor_get(&tensor, dense.data(), 0, dense.size());

  std::vector<char> span(ggml_backend_buffer_is_host(tensor.buffer) ? 0 : ggml_nbytes(&tensor));
  if (!span.empty()) ggml_backend_tensor_get(&tensor, span.data(), 0, span.size());
  const char* from = span.empty() ? static_cast<const char*>(tensor.data) : span.data();
  const size_t row_size = ggml_row_size(tensor.type, tensor.ne[0]);
  const size_t piece = ggml_is_contiguous_rows(&tensor) ? row_size : ggml_type_size(tensor.type);
  char* to = dense.data();
  for (int64_t row = 0; row < ggml_nrows(&tensor); ++row) {
    const char* start = from + row % tensor.ne[1] * tensor.nb[1] + row / tensor.ne[1] % tensor.ne[2] * tensor.nb[2] +
                        row / (tensor.ne[1] * tensor.ne[2]) * tensor.nb[3];
    for (size_t index = 0; index < row_size / piece; ++index, to += piece)
      std::memcpy(to, start + index * tensor.nb[0], piece);
  }
}

void write_tensor(const ggml_tensor& tensor, const void* data, size_t offset, size_t size) {
  if (stage_input(tensor, data, size)) return;
  Access access(tensor, offset, size);
  access.mirror_if_replaced();
  const auto* whole = static_cast<const char*>(data);
  access.for_each_shard([&](int device, ggml_tensor& shard, const ByteRange& range) {
    const size_t local_size = range.local_size(device);
    if (const std::optional<size_t> start = range.start_if_unbroken(device)) {
      return ggml_backend_tensor_set(&shard, whole + *start, range.local_begin(device), local_size);
    }
    const PackedPart packed(local_size);
    range.pack(device, whole, packed.data());
    ggml_backend_tensor_set(&shard, packed.data(), range.local_begin(device), local_size);
  });
}

void download_sequentially(const std::vector<Download>& pieces) {
  for (const Download& piece : pieces) ggml_backend_tensor_get(&piece.shard, piece.target, piece.offset, piece.size);
}

void read_tensor(const ggml_tensor& tensor, void* data, size_t offset, size_t size, const Downloader& download) {
  const Access access(tensor, offset, size);
  if (access.state().is_partial()) return read_summands(access, data, size);
  auto* whole = static_cast<char*>(data);
  std::vector<Download> pieces;
  std::map<int, PackedPart> packed;  // By device, for the parts with gaps.
  access.for_each_shard([&](int device, ggml_tensor& shard, const ByteRange& range) {
    if (!pieces.empty() && pieces.back().size == size) return;
    const size_t local_size = range.local_size(device);
    const std::optional<size_t> start = range.start_if_unbroken(device);
    char* target = start ? whole + *start : packed.try_emplace(device, local_size).first->second.data();
    pieces.push_back({device, shard, range.local_begin(device), local_size, target});
  });
  download(pieces);
  for (const auto& [device, part] : packed) access.range().unpack(device, part.data(), whole, true);
}

void fill_tensor(const ggml_tensor& tensor, uint8_t value, size_t offset, size_t size) {
  Access access(tensor, offset, size);
  access.mirror_if_replaced();
  access.for_each_shard([&](int device, ggml_tensor& shard, const ByteRange& range) {
    ggml_backend_tensor_memset(&shard, value, range.local_begin(device), range.local_size(device));
  });
}

}  // namespace shardscope::shard
