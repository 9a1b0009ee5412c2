#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "support/sketch.h"

namespace shardscope::test {

struct Operation {
  std::string name;
  Sketch::Build build;  ///< One operation on fresh inputs, of random shapes.

  friend std::ostream& operator<<(std::ostream& out, const Operation& operation) { return out << operation.name; }
};

/// Every operation that has a rule, in each form that its rule tells apart, and some that have none.
std::vector<Operation> operations();

}  // namespace shardscope::test
