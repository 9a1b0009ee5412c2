#include <gtest/gtest.h>

#include "ggml-cpp.h"
#include "support/zoo.h"

// These read the heap's size from the C library. A sanitizer replaces its allocator, and leaves them out.
#ifdef __GLIBC__

#include <malloc.h>

namespace shardscope::test {
namespace {

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return double(heap.uordblks + heap.hblkhd);
}

TEST(Heap, IsNeverAskedForAHostBufferAbove2GiB) {
  constexpr size_t kSize = size_t{3} << 30;
  const double before = heap_bytes();
  const ggml_backend_buffer_ptr buffer(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), kSize));
  ASSERT_TRUE(buffer);
  EXPECT_LT(heap_bytes() - before, 1 << 20);
  EXPECT_EQ(ggml_backend_buffer_get_type(buffer.get()), ggml_backend_cpu_buffer_type());
  auto* bytes = static_cast<volatile char*>(ggml_backend_buffer_get_base(buffer.get()));
  bytes[kSize - 1] = 7;
  EXPECT_EQ(bytes[kSize - 1], 7);
}

TEST(Heap, IsFlatOver5000StepsOfChangingSize) {
  TestDevices members(2);
  runtime::ModelOptions options = stock("llama-dense");
  options.flash_attention = false;  // So that scratch memory takes part.
  runtime::Context context(load(sharded(options, members)), {32});
  std::mt19937 random(1);
  const auto heap_after = [&](int steps) {
    for (int index = 0; index < steps; ++index) {
      // Mostly short steps, to be quick, but more shapes in all than the program cache keeps.
      const auto count = int(1 + random() % (index % 4 == 0 ? 32 : 3));
      if (index % 8 == 0) context.truncate(0);
      context.decode(tokens(index, count), random() % (count + 1));
    }
    return heap_bytes();
  };
  const double warm = heap_after(2000);
  EXPECT_NEAR(heap_after(3000) / warm, 1, 0.02);
}

}  // namespace
}  // namespace shardscope::test

#endif
