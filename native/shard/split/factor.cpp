#include "shard/split/factor.h"

#include <algorithm>
#include <cctype>

namespace shardscope::shard {
namespace {

Binding binding_of(const ggml_tensor& tensor, std::string_view dimensions, char letter) {
  int64_t unit = 1;
  for (size_t dim = 0; dim < dimensions.size(); unit *= tensor.ne[dim++]) {
    if (std::tolower(dimensions[dim]) == letter) return {unit, tensor.ne[dim], dimensions[dim] != letter};
  }
  return {};
}

/// A kernel takes the size of a group from its own shapes, so all the groups on a device must be of one size.
bool has_even_groups(const Pattern& split, int64_t groups, int64_t group_size, int device) {
  int64_t size = 0;
  for (int64_t group = 0; group < groups; ++group) {
    const int64_t held =
        split.held_before(device, (group + 1) * group_size) - split.held_before(device, group * group_size);
    if (held != 0 && size != 0 && held != size) return false;
    size = std::max(size, held);
  }
  return true;
}

}  // namespace

std::optional<Pattern> Factor::project(const Binding& binding, const Pattern& pattern, const Merge& merge) const {
  if (!binding.is_bound() || binding.unit * binding.extent % pattern.period() != 0) return std::nullopt;
  const std::optional<Pattern> split = pattern.sample({0, binding.unit, binding.unit, binding.extent}, merge);
  return split && binding.is_grouped ? split->scaled(extent / binding.extent) : split;
}

std::optional<Pattern> Factor::expand(const Binding& binding, const Pattern& split, int devices) const {
  if (!binding.is_bound()) return Pattern();
  if (!binding.is_grouped) {
    return binding.extent % split.period() == 0 ? std::optional(split.scaled(binding.unit)) : std::nullopt;
  }
  const int64_t group_size = extent / binding.extent;
  for (int device = 0; device < devices; ++device) {
    if (!has_even_groups(split, binding.extent, group_size, device)) return std::nullopt;
  }
  const Merge either = [&](DeviceMask a, DeviceMask b) { return normalized(a | b, devices); };
  return split.sample({0, group_size, group_size, binding.extent}, either).value().scaled(binding.unit);
}

Pattern Factor::expand_result(const ggml_tensor& tensor, const Pattern& split) const {
  if (state_unit == 0) return split.scaled(result.unit);
  std::vector<Pattern::Run> runs;
  const auto add = [&](int64_t begin, int64_t end, DeviceMask mask) { runs.push_back({end - begin, mask}); };
  split.scaled(result.unit).for_each_run(0, state_offset, add);
  split.scaled(state_unit).for_each_run(0, ggml_nelements(&tensor) - state_offset, add);
  return Pattern(runs);
}

std::vector<Factor> parse_factors(const ggml_tensor& node, const char* rule, std::string_view signature) {
  const size_t arrow = signature.find("->");
  const std::string_view result = signature.substr(arrow + 2);
  std::array<std::string_view, GGML_MAX_SRC> sources;
  size_t start = 0;
  for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
    // A source that the signature does not know of may change what the operation means.
    if (start > arrow && node.src[slot]) return {};
    if (start > arrow) continue;
    const size_t end = std::min(arrow, signature.find(',', start));
    sources[slot] = signature.substr(start, end - start);
    start = end + 1;
  }

  std::vector<Factor> factors;
  for (size_t position = 0; position < signature.size(); ++position) {
    const char letter = signature[position];
    if (!std::islower(letter) || signature.find(letter) != position) continue;
    Factor factor{rule, 0};
    factor.result = binding_of(node, result, letter);
    factor.extent = factor.result.extent;
    for (int slot = 0; slot < GGML_MAX_SRC; ++slot) {
      if (node.src[slot]) factor.sources[slot] = binding_of(*node.src[slot], sources[slot], letter);
      factor.extent = std::max(factor.extent, factor.sources[slot].extent);
    }
    for (Binding& binding : factor.sources) {
      if (binding.extent == factor.extent) binding.is_grouped = false;
      if (binding.extent == 1 && factor.extent > 1) binding = {};
    }
    factors.push_back(factor);
  }
  return factors;
}

}  // namespace shardscope::shard
