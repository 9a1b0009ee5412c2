#include "vision/orientation.h"

#include <algorithm>
#include <array>

namespace shardscope::vision {
namespace {

constexpr uint32_t kOrientationTag = 0x0112;
constexpr size_t kEntryBytes = 12;

/// How to find an upright pixel among the stored ones: swap x and y, and then count from the far edges.
struct Lookup {
  bool swaps;
  bool mirrors_x;
  bool mirrors_y;
};

/// For the orientations 2 to 8. The first is upright already.
constexpr std::array<Lookup, 7> kLookups{{{false, true, false},
                                          {false, true, true},
                                          {false, false, true},
                                          {true, false, false},
                                          {true, false, true},
                                          {true, true, true},
                                          {true, true, false}}};

/// Reads the first directory, which describes the main image. Returns 0 if it has no orientation.
uint32_t orientation_in(std::string_view exif) {
  const bool is_little_endian = exif.substr(0, 2) == "II";
  const auto number = [&](size_t offset, size_t bytes) {
    uint32_t value = 0;
    if (offset > exif.size() || bytes > exif.size() - offset) return value;
    for (size_t index = 0; index < bytes; ++index) {
      value = value << 8 | uint8_t(exif[offset + (is_little_endian ? bytes - 1 - index : index)]);
    }
    return value;
  };
  const size_t directory = number(4, 4);
  for (size_t index = 0; index < number(directory, 2); ++index) {
    const size_t entry = directory + 2 + index * kEntryBytes;
    if (number(entry, 2) == kOrientationTag) return number(entry + 8, 2);
  }
  return 0;
}

}  // namespace

Pixels upright(Pixels stored, std::string_view exif) {
  const uint32_t orientation = orientation_in(exif);
  if (orientation < 2 || orientation > 8) return stored;

  const Lookup lookup = kLookups[orientation - 2];
  Pixels turned{lookup.swaps ? stored.height : stored.width, lookup.swaps ? stored.width : stored.height,
                std::vector<uint8_t>(stored.rgb.size())};
  auto target = turned.rgb.begin();
  for (size_t y = 0; y < turned.height; ++y) {
    for (size_t x = 0; x < turned.width; ++x) {
      size_t column = lookup.swaps ? y : x;
      size_t row = lookup.swaps ? x : y;
      if (lookup.mirrors_x) column = stored.width - 1 - column;
      if (lookup.mirrors_y) row = stored.height - 1 - row;
      target = std::copy_n(&stored.rgb[3 * (row * stored.width + column)], 3, target);
    }
  }
  return turned;
}

}  // namespace shardscope::vision
