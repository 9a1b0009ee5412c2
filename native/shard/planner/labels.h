#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shard/planner/atoms.h"
#include "shard/split/capabilities.h"
#include "shard/split/graph.h"

namespace shardscope::shard {

/// A weight or a cache.
struct Labelled {
  const ggml_tensor* tensor;
  bool is_written = false;
  bool is_only_multiplied = true;  ///< Every use is as the matrix of a product.
  std::optional<Pattern> atoms;    ///< Empty until some use constrains it.
};

/// The indices that a kernel broadcasts one shared index to, such as the query heads of a KV head. A device must hold
/// whole groups, or a part of a single group.
struct Group {
  std::vector<Atom> members;
  Atom shared;  ///< Goes to every device that holds a member.
};

/// Which elements of the weights and caches must be on the same device.
struct Labels {
  Atoms atoms;
  std::map<std::string, Labelled> tensors;  ///< By the plan's key.
  std::vector<Group> groups;
};

/// Runs the rules over the graphs, with atoms in place of devices.
///
/// A matrix with a mirrored input gets new atoms along its output. The atoms flow through the graph until a product
/// sums over them. On the way they label other weights and caches, and are joined wherever a rule needs two tensors to
/// agree. So the graph itself reveals heads, groups, fused projections and quantisation blocks, for any architecture.
Labels label(const std::vector<Graph>& graphs, const Alignments& alignments);

/// Returns how many indices of a dimension share one atom. Fewer atoms keep planning quick and cuts aligned.
inline int64_t atom_length(int64_t extent) {
  return extent >= 1024 && extent % 128 == 0 ? 16 : extent % 8 == 0 && extent >= 128 ? 8 : 1;
}

}  // namespace shardscope::shard
