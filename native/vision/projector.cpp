#include "vision/projector.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/errors.h"
#include "runtime/log.h"
#include "shard/executor/cuda/capture_mutex.h"

namespace shardscope::vision {
namespace {

/// libmtmd has a log of its own.
void share_llama_log() {
  [[maybe_unused]] static const bool is_shared = (mtmd_log_set(runtime::log_line, nullptr), true);
}

}  // namespace

Projector::Projector(std::shared_ptr<runtime::Model> model, const std::string& path) : model_(std::move(model)) {
  share_llama_log();
  const runtime::ModelOptions& options = model_->options();
  mtmd_context_params params = mtmd_context_params_default();
  params.device = options.devices().front().device;
  params.use_gpu = !shard::is_cpu(params.device) && options.gpu_layers != 0;
  params.n_threads = options.threads;
  params.print_timings = false;
  params.warmup = false;

  const runtime::LoggedError error;
  context_.reset(mtmd_init_from_file(path.c_str(), model_->get(), params));
  if (!context_) {
    const std::string cause = error.message();
    throw runtime::Refusal("The projector " + path + " does not fit this model: " + cause.substr(0, cause.find('\n')) +
                           ". " + error.remedy("Choose the one that was published with the model."));
  }
}

Projector::~Projector() {
  const std::lock_guard lock(shard::cuda::capture_mutex);
  context_.reset();
}

bool Projector::is_for_images(const std::string& path) {
  share_llama_log();
  return mtmd_get_cap_from_file(path.c_str()).inp_vision;
}

Image Projector::prepare(std::string_view file) const {
  constexpr uint32_t kShortestSide = 64;
  const size_t most_tokens = runtime::context_size(model_->get(), model_->options()) / 4;
  const auto is_too_large = [&](const Image& image) {
    return image.tokens.size() > most_tokens || exceeds_a_step(image);
  };
  Pixels pixels = decode_image(file);
  Image image = cut_into_tiles(pixels);
  while (is_too_large(image) && std::min(pixels.width, pixels.height) >= 2 * kShortestSide) {
    pixels = halved(pixels);
    // Some projectors make the same number of tokens at any size. Then the sharpest image is best.
    if (Image smaller = cut_into_tiles(pixels); smaller.tokens.size() < image.tokens.size()) image = std::move(smaller);
  }
  if (exceeds_a_step(image)) {
    throw runtime::Refusal("This model reads an image in one step, and this one needs more than " +
                           std::to_string(model_->options().batch) + " tokens. Raise the max buffer size, or crop it.");
  }
  return image;
}

bool Projector::exceeds_a_step(const Image& image) const {
  return std::any_of(image.tiles.begin(), image.tiles.end(), [&](const auto& tile) {
    return mtmd_decode_use_non_causal(context_.get(), tile.get()) &&
           mtmd_input_chunk_get_n_tokens(tile.get()) > model_->options().batch;
  });
}

Image Projector::cut_into_tiles(const Pixels& pixels) const {
  const mtmd::bitmap_ptr bitmap(mtmd_bitmap_init(pixels.width, pixels.height, pixels.rgb.data()));
  const mtmd_input_part part{nullptr, bitmap.get()};
  const mtmd_input_part* parts = &part;
  const mtmd::input_chunks_ptr chunks(mtmd_input_chunks_init());
  const runtime::LoggedError error;
  if (mtmd_tokenize_from_parts(context_.get(), chunks.get(), &parts, 1, false) != 0) {
    throw runtime::Refusal("The projector cannot take this image: " + error.message() + ". Crop or scale it.");
  }

  Image image;
  for (size_t index = 0; index < mtmd_input_chunks_size(chunks.get()); ++index) {
    const mtmd_input_chunk* chunk = mtmd_input_chunks_get(chunks.get(), index);
    size_t count = mtmd_input_chunk_get_n_tokens(chunk);
    if (mtmd_input_chunk_get_type(chunk) == MTMD_INPUT_CHUNK_TYPE_TEXT) {
      const llama_token* markers = mtmd_input_chunk_get_tokens_text(chunk, &count);
      image.tokens.insert(image.tokens.end(), markers, markers + count);
    } else {
      image.tokens.insert(image.tokens.end(), count, -1 - llama_token(image.tiles.size()));
      image.tiles.emplace_back(mtmd_input_chunk_copy(chunk), mtmd_input_chunk_free);
    }
  }
  return image;
}

runtime::Embeddings Projector::encode(const Image& image, size_t tile) {
  const std::shared_ptr<const mtmd_input_chunk> chunk = image.tiles.at(tile);
  const runtime::LoggedError error;
  if (mtmd_encode_chunk(context_.get(), chunk.get()) != 0) {
    throw std::runtime_error("The image could not be encoded: " + error.message() + ". Try a smaller one.");
  }
  runtime::Embeddings embeddings;
  embeddings.rows = mtmd_input_chunk_get_n_tokens(chunk.get());
  const float* values = mtmd_get_output_embd(context_.get());
  embeddings.values.assign(values, values + embeddings.rows * llama_model_n_embd_inp(model_->get()));
  embeddings.span = mtmd_input_chunk_get_n_pos(chunk.get());
  embeddings.is_causal = !mtmd_decode_use_non_causal(context_.get(), chunk.get());
  embeddings.place = [chunk](llama_pos start, size_t row) -> runtime::Embeddings::Place {
    const auto [time, x, y, z] =
        mtmd_image_tokens_get_decoder_pos(mtmd_input_chunk_get_tokens_image(chunk.get()), start, row);
    return {llama_pos(time), llama_pos(y), llama_pos(x), llama_pos(z)};
  };
  return embeddings;
}

}  // namespace shardscope::vision
