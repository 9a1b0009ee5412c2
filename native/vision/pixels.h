#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace shardscope::vision {

struct Pixels {
  uint32_t width;
  uint32_t height;
  std::vector<uint8_t> rgb;
};

/// Decodes a PNG, JPEG, GIF or BMP file, upright, and on white where it is transparent. Refuses a damaged or huge one.
Pixels decode_image(std::string_view file);

/// Half as wide and as high.
Pixels halved(const Pixels& pixels);

}  // namespace shardscope::vision
