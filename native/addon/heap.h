#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace shardscope::addon {

/// Gives the heap's empty pages back as its scope ends. Left alone, glibc keeps those of every model that is freed.
struct HeapTrim {
  HeapTrim() = default;
  HeapTrim(const HeapTrim&) = delete;
  HeapTrim& operator=(const HeapTrim&) = delete;

  ~HeapTrim() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
  }
};

}  // namespace shardscope::addon
