// The addon's exports. extension/engine/addon.ts documents them.

#include <napi.h>

#include "addon/async.h"
#include "addon/chat.h"
#include "addon/context.h"
#include "addon/model.h"
#include "addon/options.h"
#include "addon/projector.h"
#include "addon/snapshot.h"
#include "addon/values.h"
#include "runtime/backends.h"
#include "runtime/dry_run.h"
#include "runtime/verify.h"
#include "shard/numa.h"

namespace shardscope::addon {
namespace {

void load_backends(const Napi::CallbackInfo& call) {
  runtime::load_backends(from_js<std::string>(call[0]));
}

Napi::Value describe_device(Napi::Env env, ggml_backend_dev_t device) {
  ggml_backend_dev_props props{};
  ggml_backend_dev_get_props(device, &props);
  Napi::Object object = Napi::Object::New(env);
  object["name"] = props.name;
  object["description"] = props.description;
  object["kind"] = runtime::is_cpu(device) ? "cpu" : props.type == GGML_BACKEND_DEVICE_TYPE_IGPU ? "integrated" : "gpu";
  object["freeBytes"] = double(props.memory_free);
  object["totalBytes"] = double(props.memory_total);
  return object;
}

Napi::Value devices(const Napi::CallbackInfo& call) {
  return to_js_array(call.Env(), runtime::list_devices(), describe_device);
}

Napi::Value cores(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), runtime::count_cores());
}

Napi::Value numa_nodes(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), double(shard::find_numa_nodes().size()));
}

Napi::Value plan(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [options = read_options(call[0]), tokens = from_js<uint32_t>(call[1])]() -> Deliver {
    return [snapshot = runtime::plan_snapshot(options, tokens), tokens](Napi::Env env) {
      return to_js(env, snapshot, tokens);
    };
  });
}

Napi::Value plan_text(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [options = read_options(call[0])]() -> Deliver {
    return [text = runtime::plan_placement(options).plan.to_text(int(options.devices.size()))](Napi::Env env) {
      return Napi::String::New(env, text);
    };
  });
}

Napi::Value verify(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [options = read_options(call[0])]() -> Deliver {
    return [verdict = runtime::verify(options)](Napi::Env env) {
      Napi::Object object = Napi::Object::New(env);
      object["error"] = verdict.error;
      object["tolerance"] = verdict.tolerance;
      if (const auto& first = verdict.first_difference) {
        Napi::Object difference = Napi::Object::New(env);
        difference["node"] = first->node;
        difference["op"] = first->op;
        difference["occurrence"] = first->occurrence;
        difference["device"] = first->device;
        difference["error"] = first->error;
        object["firstDifference"] = difference;
      }
      return object;
    };
  });
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["loadBackends"] = Napi::Function::New<load_backends>(env);
  exports["devices"] = Napi::Function::New<devices>(env);
  exports["cores"] = Napi::Function::New<cores>(env);
  exports["numaNodes"] = Napi::Function::New<numa_nodes>(env);
  exports["plan"] = Napi::Function::New<plan>(env);
  exports["planText"] = Napi::Function::New<plan_text>(env);
  exports["verify"] = Napi::Function::New<verify>(env);
  exports["Model"] = Model::define(env);
  exports["Context"] = Context::define(env);
  exports["Chat"] = Chat::define(env);
  exports["Projector"] = Projector::define(env);
  return exports;
}

}  // namespace

NODE_API_MODULE(shardscope, initialize)

}  // namespace shardscope::addon
