#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ggml.h"
#include "shard/split/pattern.h"

namespace shardscope::shard {

/// The layout of each weight and cache. What it does not know is mirrored, and any plan gives correct results:
/// a poor one only costs collectives.
class Plan {
 public:
  /// Names alone collide: a tied output head has the embedding's, and a model may have several caches.
  static std::string key_of(const ggml_tensor& tensor);

  Pattern pattern_of(const ggml_tensor& tensor) const;
  void set(const std::string& key, const Pattern& pattern);

  /// A matrix is only ever multiplied by, whole shard by whole shard, so a device may store it in any form.
  bool is_matrix(const ggml_tensor& tensor) const { return matrices_.count(key_of(tensor)) != 0; }
  void mark_as_matrix(const std::string& key) { matrices_.insert(key); }

  /// A header, and then a line per tensor: its key, a tab, runs such as `4096:0 4096:1,2`, and `matrix` for one.
  std::string to_text(int devices) const;

  /// Throws `Error` unless the text is a plan for this many devices.
  static Plan from_text(const std::string& text, int devices);

 private:
  std::map<std::string, Pattern> patterns_;
  std::vector<Pattern> distinct_;
  std::set<std::string> matrices_;
};

/// The runs of one period, as `length:devices`.
std::string to_text(const Pattern& pattern);

}  // namespace shardscope::shard
