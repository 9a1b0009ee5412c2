#pragma once

#include <array>
#include <functional>
#include <vector>

#include "llama.h"

namespace shardscope::runtime {

/// One tile of an image, as input to the model. Each row takes the place of a token.
struct Embeddings {
  /// A model with rotary positions in several dimensions uses all four values. Other models use only the first.
  using Place = std::array<llama_pos, 4>;

  std::vector<float> values;
  size_t rows = 0;
  llama_pos span = 0;     ///< How many positions it takes. A grid takes fewer positions than rows.
  bool is_causal = true;  ///< If not, the rows of a step all see each other.
  std::function<Place(llama_pos start, size_t row)> place;
};

}  // namespace shardscope::runtime
