#include <gtest/gtest.h>

#include "runtime/devices/backends.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  shardscope::runtime::start(BACKEND_FOLDER);
  return RUN_ALL_TESTS();
}
