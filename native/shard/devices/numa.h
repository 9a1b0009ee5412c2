#pragma once

#include <string>
#include <vector>

// On a machine with several sockets, a CPU shard reads its weights at full speed only from its own socket's memory.

namespace shardscope::shard {

struct Member;

struct NumaNode {
  int id;
  std::vector<int> processors;  ///< Those that this process may use.
};

/// Lists the nodes that this process may run on, from Linux's description in `folder`. Other systems have none.
std::vector<NumaNode> find_numa_nodes(const std::string& folder = "/sys/devices/system/node");

/// Spreads CPU shards over the nodes. It does nothing unless there are several of both, and enough processors on each
/// node.
void assign_numa_nodes(std::vector<Member>& members, const std::vector<NumaNode>& nodes);

/// Asks for the pages to be on the node, whichever thread touches them first. A full node spills over to others.
void prefer_numa_node(void* memory, size_t size, int node);

}  // namespace shardscope::shard
