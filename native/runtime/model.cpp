#include "runtime/model.h"

namespace shardscope::runtime {

Model::Model(ModelOptions options, LoadControl& control)
    : options_(std::move(options)), weights_(load_weights(options_, {}, control)), vocabulary_(get()) {}

}  // namespace shardscope::runtime
