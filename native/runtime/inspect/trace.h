#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/inspect/verify.h"
#include "runtime/model/loader.h"

namespace shardscope::runtime {

/// Records every node's value in one run, to find the first node at which another run of the same tokens differs.
class Trace {
 public:
  /// Returns the shape for the reference context, on the host. That context must outlive the comparison, because the
  /// trace points at weights that its cache owns.
  ContextShape recorder();

  /// Returns the shape for the context under test. Weights must match exactly. Other nodes are compared only if there
  /// is a tolerance.
  ContextShape comparer(std::optional<double> tolerance);

  bool has_quantized_tensor() const { return has_quantized_tensor_; }
  const std::optional<Difference>& first_difference() const { return first_difference_; }

 private:
  void record(const ggml_tensor& node);
  void compare_weights(const ggml_tensor& node);
  void compare_value(const ggml_tensor& node);

  /// The key is the name, operation and shape, not the position: two devices may get slightly different graphs.
  std::map<std::string, std::deque<std::vector<float>>> values_;
  std::map<std::string, const ggml_tensor*> unchecked_weights_;
  bool has_quantized_tensor_ = false;

  std::optional<double> tolerance_;
  std::optional<Difference> first_difference_;
};

}  // namespace shardscope::runtime
