#include <gtest/gtest.h>

#include "runtime/backends.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  shardscope::runtime::start(BACKEND_FOLDER);
  return RUN_ALL_TESTS();
}
