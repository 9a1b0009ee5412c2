#include "shard/devices/numa.h"

#include <cstdint>
#include <fstream>

#include "shard/devices/setup.h"

#ifdef __linux__
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace shardscope::shard {

void assign_numa_nodes(std::vector<Member>& members, const std::vector<NumaNode>& nodes) {
  std::vector<Member*> shards;
  for (Member& member : members) {
    if (member.is_cpu()) shards.push_back(&member);
  }
  if (nodes.size() < 2 || shards.size() < 2) return;

  std::vector<size_t> threads(nodes.size());
  for (size_t shard = 0; shard < shards.size(); ++shard) {
    const size_t node = shard % nodes.size();
    threads[node] += shards[shard]->threads;
    if (threads[node] > nodes[node].processors.size()) return;
  }
  for (size_t shard = 0; shard < shards.size(); ++shard) shards[shard]->numa_node = nodes[shard % nodes.size()];
}

#ifdef __linux__

namespace {

/// Reads a list such as `0-3,8-11`.
std::vector<int> read_list(const std::string& path) {
  std::ifstream file(path);
  std::vector<int> numbers;
  for (int first = 0; file >> first; file.ignore()) {
    int last = first;
    if (file.peek() == '-') file.ignore() >> last;
    while (first <= last) numbers.push_back(first++);
  }
  return numbers;
}

}  // namespace

std::vector<NumaNode> find_numa_nodes(const std::string& folder) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {};
  std::vector<NumaNode> nodes;
  for (const int id : read_list(folder + "/online")) {
    NumaNode node{id, {}};
    for (const int processor : read_list(folder + "/node" + std::to_string(id) + "/cpulist")) {
      if (CPU_ISSET(processor, &allowed)) node.processors.push_back(processor);
    }
    if (!node.processors.empty()) nodes.push_back(std::move(node));
  }
  return nodes;
}

void prefer_numa_node(void* memory, size_t size, int node) {
  constexpr int kWordBits = 8 * sizeof(unsigned long);
  std::vector<unsigned long> mask(node / kWordBits + 1);
  mask.back() = 1UL << node % kWordBits;
  const auto page = uintptr_t(sysconf(_SC_PAGESIZE));
  const uintptr_t begin = GGML_PAD(reinterpret_cast<uintptr_t>(memory), page);
  const uintptr_t end = (reinterpret_cast<uintptr_t>(memory) + size) / page * page;
  // Containers often forbid the call, which costs only speed. The kernel reads one bit fewer than it is told.
  if (begin < end)
    syscall(SYS_mbind, begin, end - begin, MPOL_PREFERRED, mask.data(), mask.size() * kWordBits + 1, MPOL_MF_MOVE);
}

#else

std::vector<NumaNode> find_numa_nodes(const std::string& /*folder*/) {
  return {};
}

void prefer_numa_node(void* /*memory*/, size_t /*size*/, int /*node*/) {}

#endif

}  // namespace shardscope::shard
