#include "addon/worker.h"

#include <algorithm>

#include "addon/async.h"
#include "addon/devices.h"
#include "addon/values.h"

namespace shardscope::addon {

Napi::Function Worker::define(Napi::Env env) {
  return DefineClass(env, "Worker",
                     {
                         InstanceMethod<&Worker::connect>("connect"),
                         InstanceMethod<&Worker::devices>("devices"),
                         InstanceMethod<&Worker::dispose>("dispose"),
                     });
}

Napi::Value Worker::connect(const Napi::CallbackInfo& call) {
  const auto address = from_js<std::string>(call[0]);
  const auto key = from_js<std::string>(call[1]);
  return run_async(call.Env(), [this, address, key]() -> Deliver {
    return [this, worker = std::make_shared<const remote::Worker>(address, key)](Napi::Env env) {
      worker_ = worker;
      return nothing(env);
    };
  });
}

Napi::Value Worker::devices(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [worker = opened_or_throw(worker_, "The worker")]() -> Deliver {
    std::vector<ggml_backend_dev_props> all(worker->devices().size());
    std::transform(worker->devices().begin(), worker->devices().end(), all.begin(), properties_of);
    return [all](Napi::Env env) { return to_js_array(env, all, describe_properties); };
  });
}

void Worker::dispose(const Napi::CallbackInfo& /*call*/) {
  worker_.reset();
}

}  // namespace shardscope::addon
