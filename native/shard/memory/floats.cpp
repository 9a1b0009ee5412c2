#include "shard/memory/floats.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "shard/memory/transfer.h"

namespace shardscope::shard {

double normalized_error(const std::vector<float>& actual, const std::vector<float>& expected) {
  constexpr double kInfinite = std::numeric_limits<double>::infinity();
  double error = 0;
  double size = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    const double got = actual.at(index);
    const double wanted = expected[index];
    if (std::isfinite(got) && std::isfinite(wanted)) {
      error += (got - wanted) * (got - wanted);
      size += wanted * wanted;
    } else if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
      return kInfinite;
    }
  }
  return error == 0 ? 0 : error / size;
}

std::vector<float> to_floats(ggml_type type, const std::vector<char>& bytes) {
  std::vector<float> values(bytes.size() / ggml_type_size(type) * ggml_blck_size(type));
  const auto widen = [&](const auto* from) { std::copy_n(from, values.size(), values.begin()); };
  if (type == GGML_TYPE_F32) {
    widen(reinterpret_cast<const float*>(bytes.data()));
  } else if (type == GGML_TYPE_I32) {
    widen(reinterpret_cast<const int32_t*>(bytes.data()));
  } else if (type == GGML_TYPE_I64) {
    widen(reinterpret_cast<const int64_t*>(bytes.data()));
  } else if (const auto convert = ggml_get_type_traits(type)->to_float) {
    convert(bytes.data(), values.data(), int64_t(values.size()));
  }
  return values;
}

std::vector<float> read_floats(const ggml_tensor& tensor) {
  std::vector<char> bytes;
  read_dense(tensor, bytes);
  return to_floats(tensor.type, bytes);
}

}  // namespace shardscope::shard
