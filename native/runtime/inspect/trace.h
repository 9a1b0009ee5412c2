#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/inspect/verify.h"
#include "runtime/model/loader.h"

namespace shardscope::runtime {

/// Every node's value in one run, to find where another run of the same tokens departs from it.
class Trace {
 public:
  /// For the reference context, on the host. It must outlive the comparison: the trace points at weights that its
  /// cache owns.
  ContextShape recorder();

  /// For the context under test. Weights must be exact; other nodes are judged only if there is a tolerance.
  ContextShape comparer(std::optional<double> tolerance);

  bool has_quantized_tensor() const { return has_quantized_tensor_; }
  const std::optional<Difference>& first_difference() const { return first_difference_; }

 private:
  void record(const ggml_tensor& node);
  void compare_weights(const ggml_tensor& node);
  void compare_value(const ggml_tensor& node);

  /// By name, operation and shape, and then in order: two devices may be given slightly different graphs.
  std::map<std::string, std::deque<std::vector<float>>> values_;
  std::map<std::string, const ggml_tensor*> unchecked_weights_;
  bool has_quantized_tensor_ = false;

  std::optional<double> tolerance_;
  std::optional<Difference> first_difference_;
};

}  // namespace shardscope::runtime
