#pragma once

#include <array>
#include <functional>
#include <vector>

#include "llama.h"

namespace shardscope::runtime {

/// A tile of an image, as the model reads it: a row in place of each token.
struct Embeddings {
  /// A model with rotary positions in several dimensions reads all four, and any other the first.
  using Place = std::array<llama_pos, 4>;

  std::vector<float> values;
  size_t rows = 0;
  llama_pos span = 0;     ///< How many positions it takes. Laid out as a grid, it takes fewer than it has rows.
  bool is_causal = true;  ///< If not, the rows of a step all see each other.
  std::function<Place(llama_pos start, size_t row)> place;
};

}  // namespace shardscope::runtime
