#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ggml.h"
#include "shard/split/pattern.h"

// Moves bytes between a whole tensor on the host and its shards.

namespace shardscope::shard {

/// A range of a tensor's bytes, and a pattern in bytes that says who holds them.
struct ByteRange {
  Pattern pattern;
  int64_t begin;
  int64_t end;

  /// Where the device's part of the range starts in its shard, and how long it is there.
  size_t local_begin(int device) const { return size_t(pattern.held_before(device, begin)); }
  size_t local_size(int device) const { return size_t(pattern.held_before(device, end)) - local_begin(device); }

  /// Where the device's part starts within the range, if it has no gaps. The device must hold some of the range.
  std::optional<size_t> start_if_unbroken(int device) const;

  /// Copies the device's part of the range out of `whole`, leaving no gaps.
  void pack(int device, const char* whole, char* packed) const;

  /// The reverse of `pack`. With `only_if_first`, it skips bytes that a lower-numbered device also holds.
  void unpack(int device, const char* packed, char* whole, bool only_if_first) const;
};

/// The elements of a tensor in any buffer, in their logical order and without the gaps that a view may have.
void read_dense(const ggml_tensor& tensor, std::vector<char>& dense);

/// Some bytes of a device's shard, and where the host wants them.
struct Download {
  int device;
  ggml_tensor shard;
  size_t offset;
  size_t size;
  char* target;
};

using Downloader = std::function<void(const std::vector<Download>&)>;

/// Uses one blocking copy after another, so it needs no backend.
void download_sequentially(const std::vector<Download>& pieces);

/// These work like ggml's functions of the same purpose, on one of our tensors or any view of one.
void write_tensor(const ggml_tensor& tensor, const void* data, size_t offset, size_t size);
void read_tensor(const ggml_tensor& tensor, void* data, size_t offset, size_t size,
                 const Downloader& download = download_sequentially);
void fill_tensor(const ggml_tensor& tensor, uint8_t value, size_t offset, size_t size);

}  // namespace shardscope::shard
