#pragma once

#include <list>
#include <memory>
#include <string>

#include "shard/compile/program.h"
#include "shard/devices/setup.h"

namespace shardscope::shard {

/// The programs of the graphs that ran most recently.
///
/// llama.cpp recycles tensor structs, so their addresses identify nothing. A program is found by the graph's uid,
/// which lasts while llama.cpp reuses the graph, and otherwise by the graph's whole structure.
class ProgramCache {
 public:
  ProgramCache(const Setup& setup, Memory& memory) : setup_(setup), memory_(memory), scratch_(memory) {}

  std::shared_ptr<const Program> program_for(const ggml_cgraph& graph);

 private:
  struct Entry {
    uint64_t uid;
    std::string fingerprint;
    std::shared_ptr<const Program> program;
  };

  std::shared_ptr<const Program> use(std::list<Entry>::iterator entry, uint64_t uid);
  void evict();

  const Setup& setup_;
  Memory& memory_;
  Scratch scratch_;
  std::list<Entry> entries_;  ///< The latest first.
};

}  // namespace shardscope::shard
