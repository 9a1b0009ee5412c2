#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace shardscope::addon {

/// Returns the heap's empty pages to the system when its scope ends. Otherwise glibc keeps the pages of every freed
/// model.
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
