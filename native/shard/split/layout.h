#pragma once

#include <array>
#include <optional>

#include "ggml.h"
#include "shard/split/pattern.h"

// From a pattern over a root's flat index to the shape, strides and offset of what a device holds.

namespace shardscope::shard {

using Shape = std::array<int64_t, GGML_MAX_DIMS>;

/// The tensor that owns a view's memory, or else the tensor itself. Null for null.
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

  /// Nothing if the view reads its root as another type, or does not step by whole blocks.
  static std::optional<Geometry> of_view(const ggml_tensor& view);
};

/// A split in which the owner depends on the index along one axis alone.
struct AxisSplit {
  std::optional<int> axis;  ///< None if the owner never changes.
  Pattern along;

  /// The same split over the flat index of a dense tensor of these extents.
  Pattern flattened(const Shape& extents) const;
};

/// The outermost axis along which the owner changes. What varies within its cells goes through `merge`.
std::optional<AxisSplit> find_axis(const Pattern& root, const Geometry& geometry, const Merge& merge = merge_equal);

/// One device's part of a tensor, in ggml's terms.
struct ShardLayout {
  Shape ne;
  std::array<size_t, GGML_MAX_DIMS> nb;
  size_t offset;  ///< Bytes from the start of the root's shard.

  static ShardLayout of(const ggml_tensor& tensor);
  void apply_to(ggml_tensor& tensor) const;
};

/// The elements that the device holds, packed.
ShardLayout dense_layout(const ggml_tensor& tensor, const Pattern& pattern, int device);

/// The same, except that a whole root keeps its own strides: the scheduler's copies of inputs may have gaps.
ShardLayout root_layout(const ggml_tensor& root, const Pattern& pattern, int device);

/// The pattern over a view's own flat index, if each device's part of it is again a strided view of its shard.
std::optional<Pattern> view_pattern(const ggml_tensor& view, const Pattern& root, int devices);

/// For a view that has a `view_pattern`.
ShardLayout view_layout(const ggml_tensor& view, const Pattern& root, int device);

/// Whether the pattern cuts only between the type's blocks.
inline bool is_block_aligned(const Pattern& pattern, ggml_type type) {
  return pattern.grain() % ggml_blck_size(type) == 0;
}

inline Pattern in_bytes(const Pattern& pattern, ggml_type type) {
  return pattern.scaled(int64_t(ggml_type_size(type)), ggml_blck_size(type));
}

/// Unlike `ggml_nbytes`, without the gaps of a view.
inline size_t dense_bytes(const ggml_tensor& tensor) {
  return ggml_row_size(tensor.type, tensor.ne[0]) * size_t(ggml_nrows(&tensor));
}

}  // namespace shardscope::shard
