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

/// The nodes that this process may run on, from Linux's description in `folder`. None on other systems.
std::vector<NumaNode> find_numa_nodes(const std::string& folder = "/sys/devices/system/node");

/// Deals the CPU shards out to the nodes, if there are several of both and no node gets more threads than processors.
void assign_numa_nodes(std::vector<Member>& members, const std::vector<NumaNode>& nodes);

/// Asks for the memory's pages to be on the node, whichever thread writes them first. A full node spills over.
void prefer_numa_node(void* memory, size_t size, int node);

}  // namespace shardscope::shard
