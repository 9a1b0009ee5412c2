#pragma once

#include <map>
#include <string>

#include "ggml.h"
#include "shard/pattern.h"

namespace shardscope::shard {

/// The layout of each weight and cache. What it does not know is mirrored, and any plan gives correct results:
/// a poor one only costs collectives.
class Plan {
 public:
  /// Names alone collide: a tied output head has the embedding's, and a model may have several caches.
  static std::string key_of(const ggml_tensor& tensor);

  Pattern pattern_of(const ggml_tensor& tensor) const;
  void set(const std::string& key, const Pattern& pattern);

  /// A header, and then a line per tensor: its key, a tab, and runs such as `4096:0 4096:1,2`.
  std::string to_text(int devices) const;

  /// Throws `Error` unless the text is a plan for this many devices.
  static Plan from_text(const std::string& text, int devices);

 private:
  std::map<std::string, Pattern> patterns_;
};

/// The runs of one period, as `length:devices`.
std::string to_text(const Pattern& pattern);

}  // namespace shardscope::shard
