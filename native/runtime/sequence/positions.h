#pragma once

#include <vector>

#include "llama.h"

namespace shardscope::runtime {

/// Maps a token's index in its sequence to its position. The two differ after an image tile that is laid out as a grid.
class Positions {
 public:
  void add_tile(size_t begin, size_t rows, llama_pos span) { tiles_.push_back({begin, begin + rows, span}); }

  /// The index must not be inside a tile.
  llama_pos of(size_t index) const {
    auto position = llama_pos(index);
    for (const Tile& tile : tiles_) {
      if (tile.end <= index) position += tile.span - llama_pos(tile.end - tile.begin);
    }
    return position;
  }

  /// Rounds a length inside a tile down to the tile's start. A cache is cut by position, which a tile's rows may share.
  size_t rounded_down(size_t length) const {
    for (const Tile& tile : tiles_) {
      if (tile.begin < length && length < tile.end) return tile.begin;
    }
    return length;
  }

  void forget_after(size_t length) {
    while (!tiles_.empty() && tiles_.back().begin >= length) tiles_.pop_back();
  }

  bool has_tiles() const { return !tiles_.empty(); }

 private:
  struct Tile {
    size_t begin;
    size_t end;
    llama_pos span;
  };

  std::vector<Tile> tiles_;
};

}  // namespace shardscope::runtime
