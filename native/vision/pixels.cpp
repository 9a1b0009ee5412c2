#include "vision/pixels.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "runtime/errors.h"
#include "stb/stb_image.h"
#include "vision/orientation.h"

namespace shardscope::vision {
namespace {

using runtime::Refusal;

/// This is more than a camera's photograph. A small file can claim any size, so the check comes before decoding.
constexpr int kMostMegapixels = 50;

/// A projector scales the short side up to a patch. A longer strip would then be larger than any photograph.
constexpr int kMostElongation = 200;

const char* const kDamaged = "The image is damaged or cut off. Save it again, or choose another.";

bool starts_with(std::string_view file, std::string_view signature) {
  return file.substr(0, signature.size()) == signature;
}

uint32_t big_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | uint8_t(byte);
  return value;
}

/// The facts about a file that the decoder does not report.
struct Container {
  std::string_view exif;
  bool is_cut_off = false;
};

Container read_jpeg(std::string_view file) {
  constexpr std::string_view kExifMark("Exif\0\0", 6);
  Container container;
  size_t segment = 2;
  while (segment + 4 <= file.size() && file[segment] == '\xff' && file[segment + 1] != '\xda') {
    const size_t length = big_endian(file.substr(segment + 2, 2));
    const std::string_view body = file.substr(segment + 4, std::max<size_t>(length, 2) - 2);
    if (file[segment + 1] == '\xe1' && starts_with(body, kExifMark) && container.exif.empty()) {
      container.exif = body.substr(kExifMark.size());
    }
    segment += file[segment + 1] == '\xff' ? 1 : 2 + length;
  }
  // The decoder would fill in a cut-off image. Search for the end mark after the header, since a thumbnail has its own.
  container.is_cut_off = file.find("\xff\xd9", segment) == std::string_view::npos;
  return container;
}

Container read_png(std::string_view file) {
  // A chunk is its length, its type, its data and a checksum.
  for (size_t chunk = 8; chunk + 8 <= file.size();) {
    const size_t length = big_endian(file.substr(chunk, 4));
    if (file.substr(chunk + 4, 4) == "eXIf") return {file.substr(chunk + 8, length)};
    chunk += 12 + length;
  }
  return {};
}

void refuse_if_huge(int64_t width, int64_t height) {
  if (std::min(width, height) > 0 && std::max(width, height) > kMostElongation * std::min(width, height)) {
    throw Refusal("The image is more than " + std::to_string(kMostElongation) +
                  " times as long as it is wide. Crop it.");
  }
  if (double(width) * double(height) <= kMostMegapixels * 1e6) return;
  throw Refusal("The image is too large: it has " + std::to_string(width) + " by " + std::to_string(height) +
                " pixels. Scale it down to at most " + std::to_string(kMostMegapixels) + " megapixels.");
}

}  // namespace

Pixels decode_image(std::string_view file) {
  const bool is_png = starts_with(file, "\x89PNG");
  const bool is_jpeg = starts_with(file, "\xff\xd8");
  if (!is_png && !is_jpeg && !starts_with(file, "GIF8") && !starts_with(file, "BM")) {
    throw Refusal("The image is not a PNG, JPEG, GIF or BMP file. Convert it to one of these.");
  }
  // Check a PNG's size here, since the decoder reports the very largest as damaged.
  if (is_png && file.size() >= 24 && file.substr(12, 4) == "IHDR") {
    refuse_if_huge(big_endian(file.substr(16, 4)), big_endian(file.substr(20, 4)));
  }

  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
  int width = 0;
  int height = 0;
  if (!stbi_info_from_memory(bytes, int(file.size()), &width, &height, nullptr)) throw Refusal(kDamaged);
  refuse_if_huge(width, std::abs(int64_t{height}));  // A BMP's height is negative if its top row comes first.
  const std::unique_ptr<stbi_uc, void (*)(void*)> rgba(
      stbi_load_from_memory(bytes, int(file.size()), &width, &height, nullptr, STBI_rgb_alpha), stbi_image_free);
  const Container container = is_jpeg ? read_jpeg(file) : is_png ? read_png(file) : Container{};
  if (!rgba || width == 0 || height == 0 || container.is_cut_off) throw Refusal(kDamaged);

  Pixels pixels{uint32_t(width), uint32_t(height), std::vector<uint8_t>(size_t{3} * width * height)};
  for (size_t index = 0; index < pixels.rgb.size(); ++index) {
    const stbi_uc* pixel = rgba.get() + index / 3 * 4;
    pixels.rgb[index] = 255 - (255 - pixel[index % 3]) * pixel[3] / 255;
  }
  return upright(std::move(pixels), container.exif);
}

Pixels halved(const Pixels& pixels) {
  Pixels half{pixels.width / 2, pixels.height / 2};
  const size_t row = size_t{3} * pixels.width;
  for (size_t y = 0; y < half.height; ++y) {
    for (size_t index = 0; index < size_t{3} * half.width; ++index) {
      const uint8_t* corner = &pixels.rgb[2 * y * row + index / 3 * 6 + index % 3];
      half.rgb.push_back((corner[0] + corner[3] + corner[row] + corner[row + 3] + 2) / 4);
    }
  }
  return half;
}

}  // namespace shardscope::vision
