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

/// An index along which an operation can be divided. Each device runs the same kernel on its share.
struct Factor {
  const char* rule;
  int64_t extent;
  std::array<Binding, GGML_MAX_SRC> sources{};
  Binding result{};  ///< Not bound if the factor is summed over, which makes the result partial.

  /// A recurrent operation packs its new state after its output. The state starts at this element, and has its own
  /// unit.
  int64_t state_offset = 0;
  int64_t state_unit = 0;

  /// The second source holds flat indices into the destination, which differ in each device's shard.
  bool rebases_indices = false;

  bool is_summed() const { return !result.is_bound(); }

  /// Converts a tensor's pattern to a split of the factor. Returns nothing if the pattern does not follow the factor.
  std::optional<Pattern> project(const Binding& binding, const Pattern& pattern, const Merge& merge) const;

  /// Converts a split of the factor to a tensor's pattern. Returns nothing if the kernel would pair the wrong indices.
  std::optional<Pattern> expand(const Binding& binding, const Pattern& split, int devices) const;

  Pattern expand_result(const ggml_tensor& tensor, const Pattern& split) const;
};

/// Reads the factors from a signature such as `kmAB,knab->mnab`. It lists the dimensions of each source and of the
/// result, innermost first. Each letter is a factor. Upper case means that it is broadcast in groups. A dimension is
/// needed whole if it has a dot, or is left out at the end. A letter that the result lacks is summed over.
std::vector<Factor> parse_factors(const ggml_tensor& node, const char* rule, std::string_view signature);

}  // namespace shardscope::shard
