#include "runtime/model/largest_tensor.h"

#include <vector>

#include "ggml-cpp.h"
#include "llama.h"

namespace shardscope::runtime {
namespace {

gguf_context_ptr read_header(const std::string& path) {
  return gguf_context_ptr(gguf_init_from_file(path.c_str(), {true, nullptr}));
}

bool lists_tensor_above(const gguf_context* header, size_t bytes) {
  for (int64_t index = 0; header && index < gguf_get_n_tensors(header); ++index) {
    if (gguf_get_tensor_size(header, index) > bytes) return true;
  }
  return false;
}

int count_parts(const gguf_context* header) {
  const int64_t key = header ? gguf_find_key(header, "split.count") : -1;
  return key >= 0 && gguf_get_kv_type(header, key) == GGUF_TYPE_UINT16 ? gguf_get_val_u16(header, key) : 1;
}

}  // namespace

bool has_tensor_above(const std::string& path, size_t bytes) {
  const gguf_context_ptr first = read_header(path);
  if (lists_tensor_above(first.get(), bytes)) return true;

  const int parts = count_parts(first.get());
  std::vector<char> prefix(path.size() + 1);
  std::vector<char> part_path(prefix.size());
  llama_split_prefix(prefix.data(), prefix.size(), path.c_str(), 0, parts);
  for (int part = 1; part < parts; ++part) {
    llama_split_path(part_path.data(), part_path.size(), prefix.data(), part, parts);
    if (lists_tensor_above(read_header(part_path.data()).get(), bytes)) return true;
  }
  return false;
}

}  // namespace shardscope::runtime
