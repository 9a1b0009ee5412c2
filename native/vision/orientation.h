#pragma once

#include <string_view>

#include "vision/pixels.h"

namespace shardscope::vision {

/// A camera stores pixels as its sensor had them, and notes in EXIF data how it was held. `exif` starts at the TIFF
/// header. Without a valid orientation there, the pixels stay as they are.
Pixels upright(Pixels stored, std::string_view exif);

}  // namespace shardscope::vision
