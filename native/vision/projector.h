#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mtmd.h"
#include "runtime/model/model.h"
#include "runtime/sequence/embeddings.h"
#include "vision/pixels.h"

namespace shardscope::vision {

/// An image, scaled and cut into the tiles that the model was trained on.
struct Image {
  /// The image's tokens in a prompt: the model's markers, and `-1 - index` for each row of the tile with that index.
  runtime::Tokens tokens;
  std::vector<std::shared_ptr<mtmd_input_chunk>> tiles;
};

/// Turns images into a model's embeddings. It runs whole, on the model's first device.
class Projector {
 public:
  Projector(std::shared_ptr<runtime::Model> model, const std::string& path);
  Projector(const Projector&) = delete;
  Projector& operator=(const Projector&) = delete;
  ~Projector();

  /// Whether this is a projector for images, going by its header.
  static bool is_for_images(const std::string& path);

  /// Decodes and tiles an image. It shrinks an image that would take much of the context, or whose tile must be
  /// processed in one step and exceeds a batch.
  Image prepare(std::string_view file) const;

  /// Only one call may run at a time.
  runtime::Embeddings encode(const Image& image, size_t tile);

 private:
  Image cut_into_tiles(const Pixels& pixels) const;
  bool exceeds_a_step(const Image& image) const;

  std::shared_ptr<runtime::Model> model_;
  mtmd::context_ptr context_;
};

}  // namespace shardscope::vision
