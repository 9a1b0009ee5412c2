#include "support/small_stack.h"

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cstring>

namespace shardscope::test {
namespace {

constexpr size_t kStackSize = size_t{256} * 1024;
constexpr size_t kGuardSize = size_t{64} * 1024;
constexpr unsigned char kPaint = 0xA5;

__attribute__((no_sanitize("address"))) size_t count_unused(const volatile unsigned char* stack) {
  size_t unused = 0;
  while (unused < kStackSize && stack[unused] == kPaint) ++unused;
  return unused;
}

/// Paints a stack, runs the work on it, and sees how much of the paint is gone.
size_t peak_stack(std::function<void()> work) {
  void* mapping = mmap(nullptr, kGuardSize + kStackSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(mapping, kGuardSize, PROT_NONE);
  unsigned char* stack = static_cast<unsigned char*>(mapping) + kGuardSize;
  std::memset(stack, kPaint, kStackSize);

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, kStackSize);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, run, &work) != 0) throw std::runtime_error("no thread with a small stack");
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);

  const size_t peak = kStackSize - count_unused(stack);
  munmap(mapping, kGuardSize + kStackSize);
  return peak;
}

}  // namespace

size_t peak_stack_of_compiling(const shard::Setup& setup, shard::Memory& memory, ggml_cgraph& graph,
                               const std::function<void()>& recycle) {
  shard::ProgramCache cache(setup, memory);
  size_t peak = 0;
  const auto compile = [&](uint64_t uid) {
    std::shared_ptr<const shard::Program> program;
    graph.uid = uid;
    peak = std::max(peak, peak_stack([&] { program = cache.program_for(graph); }));
    return program;
  };

  const auto cold = compile(1);
  EXPECT_EQ(compile(1), cold) << "found by its uid";
  EXPECT_EQ(compile(2), cold) << "found by its structure";
  recycle();
  const std::string stale = to_text(*compile(3));
  EXPECT_TRUE(stale != to_text(*cold));
  EXPECT_TRUE(stale == to_text(*shard::ProgramCache(setup, memory).program_for(graph)));
  return peak;
}

}  // namespace shardscope::test
