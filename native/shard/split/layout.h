#pragma once

#include <array>
#include <optional>

#include "ggml.h"
#include "shard/split/pattern.h"

// Turns a pattern over a root's flat index into each shard's shape, strides and offset.

namespace shardscope::shard {

using Shape = std::array<int64_t, GGML_MAX_DIMS>;

/// Returns the tensor's root: the tensor that owns a view's memory, or else the tensor itself. Null gives null.
template <typename Tensor>
Tensor* root_of(Tensor* tensor) {
  return tensor && tensor->view_src ? tensor->view_src : tensor;
}

/// Where a tensor's elements are within its root, in elements.
struct Geometry {
  Shape extents;
  Shape strides;
  int64_t offset;

  /// The tensor as a root of its own.
  static Geometry dense(const ggml_tensor& tensor);

  /// Returns nothing if the view has another type than its root, or its strides are not whole blocks.
  static std::optional<Geometry> of_view(const ggml_tensor& view);
};

/// A split in which the devices depend on the index along one axis only.
struct AxisSplit {
  std::optional<int> axis;  ///< Empty if the devices never change.
  Pattern along;

  /// The same split over the flat index of a dense tensor of these extents.
  Pattern flattened(const Shape& extents) const;
};

/// Finds the outermost axis along which the mask changes. `merge` combines masks that differ within one cell of it.
std::optional<AxisSplit> find_axis(const Pattern& root, const Geometry& geometry, const Merge& merge = merge_equal);

/// One device's part of a tensor, in ggml's terms.
struct ShardLayout {
  Shape ne;
  std::array<size_t, GGML_MAX_DIMS> nb;
  size_t offset;  ///< Bytes from the start of the root's shard.

  static ShardLayout of(const ggml_tensor& tensor);
  void apply_to(ggml_tensor& tensor) const;
};

/// Packs the elements that the device holds.
ShardLayout dense_layout(const ggml_tensor& tensor, const Pattern& pattern, int device);

/// Like `dense_layout`, but a whole root keeps its own strides. The scheduler's copies of inputs may have gaps.
ShardLayout root_layout(const ggml_tensor& root, const Pattern& pattern, int device);

/// Returns the pattern over a view's own flat index. Returns nothing unless each device's part is a view of its shard.
std::optional<Pattern> view_pattern(const ggml_tensor& view, const Pattern& root, int devices);

/// The view must have a `view_pattern`.
ShardLayout view_layout(const ggml_tensor& view, const Pattern& root, int device);

/// Whether the pattern cuts only between the type's blocks.
inline bool is_block_aligned(const Pattern& pattern, ggml_type type) {
  return pattern.grain() % ggml_blck_size(type) == 0;
}

inline Pattern in_bytes(const Pattern& pattern, ggml_type type) {
  return pattern.scaled(int64_t(ggml_type_size(type)), ggml_blck_size(type));
}

/// The size without a view's gaps, which `ggml_nbytes` includes.
inline size_t dense_bytes(const ggml_tensor& tensor) {
  return ggml_row_size(tensor.type, tensor.ne[0]) * size_t(ggml_nrows(&tensor));
}

}  // namespace shardscope::shard
