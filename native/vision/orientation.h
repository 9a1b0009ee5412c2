#pragma once

#include <string_view>

#include "vision/pixels.h"

namespace shardscope::vision {

/// Turns a photograph upright, by the orientation in its EXIF data. `exif` starts at the TIFF header. Without a valid
/// orientation, the pixels stay as they are.
Pixels upright(Pixels stored, std::string_view exif);

}  // namespace shardscope::vision
