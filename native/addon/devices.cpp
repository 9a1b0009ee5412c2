#include "addon/devices.h"

#include "addon/async.h"
#include "addon/options.h"
#include "addon/values.h"
#include "addon/worker.h"
#include "runtime/devices/backends.h"
#include "runtime/devices/device_speed.h"
#include "runtime/devices/device_trial.h"
#include "runtime/devices/nvidia.h"
#include "runtime/errors.h"
#include "shard/devices/numa.h"
#include "shard/inspect/all_reduce_trial.h"

namespace shardscope::addon {
namespace {

void start(const Napi::CallbackInfo& call) {
  runtime::start(from_js<std::string>(call[0]));
}

Napi::Value load_backend(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [path = from_js<std::string>(call[0])]() -> Deliver {
    return [devices = runtime::load_backend(path)](Napi::Env env) {
      return to_js_array(env, devices, [](Napi::Env, auto device) { return ggml_backend_dev_name(device); });
    };
  });
}

Napi::Value describe_device(const Napi::CallbackInfo& call) {
  return describe_properties(call.Env(), properties_of(read_device_name(call[0])));
}

Napi::Value try_device(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [device = read_device_name(call[0])]() -> Deliver {
    runtime::try_device(device);
    return nothing;
  });
}

Napi::Value try_all_reduce(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [setup = read_trial(call[0])]() -> Deliver {
    shard::SumTimes times{};
    try {
      times = shard::try_path(setup);
    } catch (const shard::Unavailable& absence) {
      throw runtime::Refusal(absence.what());
    }
    return [times](Napi::Env env) {
      Napi::Object object = Napi::Object::New(env);
      object["microseconds"] = times.decode;
      object["promptMicroseconds"] = times.prefill;
      return object;
    };
  });
}

Napi::Value measure_device(const Napi::CallbackInfo& call) {
  const shard::Member member{field<std::string>(call[0], "ggmlName"),
                             read_device_name(call[0].As<Napi::Object>().Get("ggmlName")),
                             field<int>(call[0], "threads")};
  const ggml_type type = type_named(field<std::string>(call[0], "weightType"));
  return run_async(call.Env(), [member, type, repacks = field<bool>(call[0], "repacks")]() -> Deliver {
    return [speed = runtime::measure_speed(member, type, repacks)](Napi::Env env) {
      Napi::Object object = Napi::Object::New(env);
      object["bytesPerSecond"] = speed.bytes_per_second;
      object["flops"] = speed.flops;
      object["attentionBytesPerSecond"] = speed.attention_bytes_per_second;
      object["decodeAttentionFlops"] = speed.decode_attention_flops;
      object["prefillAttentionFlops"] = speed.prefill_attention_flops;
      object["operationSeconds"] = speed.operation_seconds;
      object["handoverSeconds"] = speed.handover_seconds;
      object["linkBytesPerSecond"] = speed.link_bytes_per_second;
      return object;
    };
  });
}

Napi::Value nvidia_driver(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), []() -> Deliver {
    return [driver = runtime::ask_nvidia_driver()](Napi::Env env) -> Napi::Value {
      if (!driver) return nothing(env);
      Napi::Object object = Napi::Object::New(env);
      object["cudaVersion"] = driver->cuda_version;
      object["capabilities"] = to_js_numbers(env, driver->capabilities);
      return object;
    };
  });
}

Napi::Value serve(const Napi::CallbackInfo& call) {
  const auto address = from_js<std::string>(call[0]);
  const auto key = from_js<std::string>(call[1]);
  const auto devices = from_js_array(call[2], read_device_name);
  const auto threads = from_js<int>(call[3]);
  return run_async(call.Env(), [=]() -> Deliver { remote::serve(address, key, devices, threads); });
}

Napi::Value cores(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), runtime::count_cores());
}

Napi::Value numa_nodes(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), double(shard::find_numa_nodes().size()));
}

}  // namespace

ggml_backend_dev_props properties_of(ggml_backend_dev_t device) {
  ggml_backend_dev_props props{};
  ggml_backend_dev_get_props(device, &props);
  return props;
}

Napi::Value describe_properties(Napi::Env env, const ggml_backend_dev_props& props) {
  const bool is_cpu = props.type == GGML_BACKEND_DEVICE_TYPE_CPU;
  Napi::Object object = Napi::Object::New(env);
  object["name"] = props.name;
  object["description"] = props.description;
  object["kind"] = is_cpu ? "cpu" : props.type == GGML_BACKEND_DEVICE_TYPE_IGPU ? "integrated" : "gpu";
  object["freeBytes"] = double(props.memory_free);
  object["totalBytes"] = double(props.memory_total);
  if (props.device_id) object["slot"] = props.device_id;
  return object;
}

void export_devices(Napi::Env env, Napi::Object exports) {
  exports["start"] = Napi::Function::New<start>(env);
  exports["loadBackend"] = Napi::Function::New<load_backend>(env);
  exports["describeDevice"] = Napi::Function::New<describe_device>(env);
  exports["tryDevice"] = Napi::Function::New<try_device>(env);
  exports["tryAllReduce"] = Napi::Function::New<try_all_reduce>(env);
  exports["measureDevice"] = Napi::Function::New<measure_device>(env);
  exports["nvidiaDriver"] = Napi::Function::New<nvidia_driver>(env);
  exports["serve"] = Napi::Function::New<serve>(env);
  exports["cores"] = Napi::Function::New<cores>(env);
  exports["numaNodes"] = Napi::Function::New<numa_nodes>(env);
  exports["Worker"] = Worker::define(env);
}

}  // namespace shardscope::addon
