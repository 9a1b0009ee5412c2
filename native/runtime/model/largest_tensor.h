#pragma once

#include <cstddef>
#include <string>

namespace shardscope::runtime {

/// Whether any part of a GGUF model has a tensor of more than `bytes`. It reads only headers.
bool has_tensor_above(const std::string& path, size_t bytes);

}  // namespace shardscope::runtime
