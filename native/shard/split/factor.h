#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "ggml.h"
#include "shard/split/pattern.h"

namespace shardscope::shard {

/// How one of an operation's tensors follows a factor.
struct Binding {
  /// The tensor's flat index advances by this much per index of the factor. 0 if the tensor is needed whole.
  int64_t unit = 0;
  /// Less than the factor's extent if the tensor is broadcast over it.
  int64_t extent = 0;
  /// Broadcast as 0 0 1 1, like KV heads, and not as 0 1 0 1.
  bool is_grouped = false;

  bool is_bound() const { return unit != 0; }
};

/// An index that an operation can be divided along, each device running the same kernel on its share.
struct Factor {
  const char* rule;
  int64_t extent;
  std::array<Binding, GGML_MAX_SRC> sources{};
  Binding result{};  ///< Not bound if the factor is summed over, which makes the result partial.

  /// Recurrent operations return their new state behind their output, from this element on and with its own unit.
  int64_t state_offset = 0;
  int64_t state_unit = 0;

  /// The second source holds flat indices into the destination, which differ in each device's shard.
  bool rebases_indices = false;

  bool is_summed() const { return !result.is_bound(); }

  /// The split of the factor that a tensor's pattern amounts to, if it amounts to one.
  std::optional<Pattern> project(const Binding& binding, const Pattern& pattern, const Merge& merge) const;

  /// The pattern that a tensor needs for this split of the factor, if the kernel would then pair the right indices.
  std::optional<Pattern> expand(const Binding& binding, const Pattern& split, int devices) const;

  Pattern expand_result(const ggml_tensor& tensor, const Pattern& split) const;
};

/// Reads the factors from a signature such as `kmAB,knab->mnab`: the dimensions of each source and of the result,
/// innermost first. A letter is a factor, in upper case where it is broadcast in groups. A dimension with a dot, or
/// left out at the end, is needed whole. A letter that the result lacks is summed over.
std::vector<Factor> parse_factors(const ggml_tensor& node, const char* rule, std::string_view signature);

}  // namespace shardscope::shard
