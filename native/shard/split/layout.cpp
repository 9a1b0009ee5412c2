#include "shard/split/layout.h"

#include <algorithm>

namespace shardscope::shard {
namespace {

Shape shape_of(const ggml_tensor& tensor) {
  return {tensor.ne[0], tensor.ne[1], tensor.ne[2], tensor.ne[3]};
}

Shape dense_strides(const Shape& ne) {
  return {1, ne[0], ne[0] * ne[1], ne[0] * ne[1] * ne[2]};
}

ShardLayout layout_of(ggml_type type, const Geometry& geometry) {
  const auto bytes = [&](int64_t elements) { return size_t(elements / ggml_blck_size(type)) * ggml_type_size(type); };
  ShardLayout layout{geometry.extents, {}, bytes(geometry.offset)};
  for (int dim = 0; dim < GGML_MAX_DIMS; ++dim) layout.nb[dim] = bytes(geometry.strides[dim]);
  if (ggml_blck_size(type) > 1) layout.nb[0] = ggml_type_size(type);
  return layout;
}

/// Returns the device's part of a view, within its shard of the root. Returns nothing if that part is not evenly
/// spaced.
std::optional<Geometry> local_geometry(const Geometry& view, const Pattern& root, const AxisSplit& split, int device) {
  const auto local = [&](int64_t index) { return root.held_before(device, index); };
  const int axis = split.axis.value_or(0);
  const int64_t step = view.strides[axis];

  Geometry result = view;
  int64_t held = 0;
  bool is_even = true;
  split.along.for_each_run(0, view.extents[axis], [&](int64_t begin, int64_t end, DeviceMask mask) {
    if (!holds(mask, device)) return;
    const int64_t first = local(view.offset + begin * step);
    if (held == 0) result.offset = first;
    is_even &= first == result.offset + held * step;
    is_even &= local(view.offset + (end - 1) * step) == first + (end - 1 - begin) * step;
    held += end - begin;
  });
  result.extents[axis] = held;
  if (held == 0) return Geometry{result.extents, dense_strides(result.extents), 0};
  if (split.axis && !is_even) return std::nullopt;

  // The pattern repeats outside the axis, so each stride there passes a fixed number of held elements.
  for (int dim = 0; dim < GGML_MAX_DIMS; ++dim) {
    const bool is_outside = !split.axis || view.strides[dim] > step;
    if (is_outside) result.strides[dim] = local(view.offset + view.strides[dim]) - local(view.offset);
  }
  return result;
}

}  // namespace

Geometry Geometry::dense(const ggml_tensor& tensor) {
  return {shape_of(tensor), dense_strides(shape_of(tensor)), 0};
}

std::optional<Geometry> Geometry::of_view(const ggml_tensor& view) {
  const size_t size = ggml_type_size(view.type);
  const int64_t block = ggml_blck_size(view.type);
  if (view.type != view.view_src->type || view.view_offs % size != 0) return std::nullopt;
  if (block > 1 && (view.nb[0] != size || view.ne[0] % block != 0)) return std::nullopt;

  Geometry geometry{shape_of(view), {}, int64_t(view.view_offs / size) * block};
  for (int dim = 0; dim < GGML_MAX_DIMS; ++dim) {
    if (view.ne[dim] > 1 && view.nb[dim] % size != 0) return std::nullopt;
    geometry.strides[dim] = int64_t(view.nb[dim] / size) * (dim == 0 ? 1 : block);
  }
  return geometry;
}

Pattern AxisSplit::flattened(const Shape& extents) const {
  return along.scaled(dense_strides(extents)[axis.value_or(0)]);
}

std::optional<AxisSplit> find_axis(const Pattern& root, const Geometry& geometry, const Merge& merge) {
  const auto& [extents, strides, offset] = geometry;
  std::array<int, GGML_MAX_DIMS> outermost_first{3, 2, 1, 0};
  std::stable_sort(outermost_first.begin(), outermost_first.end(),
                   [&](int a, int b) { return geometry.strides[a] > geometry.strides[b]; });

  int64_t span = 1;
  for (int dim = 0; dim < GGML_MAX_DIMS; ++dim) span += (extents[dim] - 1) * strides[dim];
  for (const int dim : outermost_first) {
    const int64_t cell_span = span - (extents[dim] - 1) * strides[dim];
    if (extents[dim] > 1 && !root.repeats(offset, offset + span, strides[dim])) {
      std::optional<Pattern> along = root.sample({offset, strides[dim], cell_span, extents[dim]}, merge);
      return along ? std::optional(AxisSplit{dim, *along}) : std::nullopt;
    }
    span = cell_span;
  }
  return AxisSplit{std::nullopt, Pattern({{1, root.run_at(offset).mask}})};
}

ShardLayout ShardLayout::of(const ggml_tensor& tensor) {
  return {shape_of(tensor), {tensor.nb[0], tensor.nb[1], tensor.nb[2], tensor.nb[3]}, tensor.view_offs};
}

void ShardLayout::apply_to(ggml_tensor& tensor) const {
  std::copy(ne.begin(), ne.end(), tensor.ne);
  std::copy(nb.begin(), nb.end(), tensor.nb);
}

ShardLayout dense_layout(const ggml_tensor& tensor, const Pattern& pattern, int device) {
  Shape extents = shape_of(tensor);
  if (const auto split = find_axis(pattern, Geometry::dense(tensor))) {
    int64_t& extent = extents[split->axis.value_or(0)];
    extent = split->along.held_before(device, extent);
  } else {
    // This is a transposed cache, or a result with a packed state. Kernels take the heads' width from its rows.
    const int64_t held = pattern.held_before(device, ggml_nelements(&tensor));
    const int64_t rows = ggml_nrows(&tensor);
    extents[0] = held / rows;
    if (held % (rows * ggml_blck_size(tensor.type)) != 0) extents = {held, 1, 1, 1};
  }
  return layout_of(tensor.type, {extents, dense_strides(extents), 0});
}

ShardLayout root_layout(const ggml_tensor& root, const Pattern& pattern, int device) {
  return pattern.is_whole() ? ShardLayout::of(root) : dense_layout(root, pattern, device);
}

std::optional<Pattern> view_pattern(const ggml_tensor& view, const Pattern& root, int devices) {
  if (root.is_whole() || ggml_is_empty(&view)) return Pattern();
  const auto geometry = Geometry::of_view(view);
  const auto split = geometry ? find_axis(root, *geometry) : std::nullopt;
  if (!split) return std::nullopt;
  for (int device = 0; device < devices; ++device) {
    if (!local_geometry(*geometry, root, *split, device)) return std::nullopt;
  }
  return split->flattened(geometry->extents);
}

ShardLayout view_layout(const ggml_tensor& view, const Pattern& root, int device) {
  if (root.is_whole()) return ShardLayout::of(view);
  if (ggml_is_empty(&view)) return dense_layout(view, Pattern(), device);
  const Geometry geometry = Geometry::of_view(view).value();
  Geometry local = local_geometry(geometry, root, find_axis(root, geometry).value(), device).value();
  // Kernels also read the strides of dimensions of size 1, and expect a dense tensor to have dense strides there.
  if (geometry.strides == dense_strides(geometry.extents)) local.strides = dense_strides(local.extents);
  return layout_of(view.type, local);
}

}  // namespace shardscope::shard
