#pragma once

#include <napi.h>

#include <memory>

#include "remote/worker.h"

namespace shardscope::addon {

/// `NativeWorker` of extension/engine/addon.ts.
class Worker : public Napi::ObjectWrap<Worker> {
 public:
  using ObjectWrap::ObjectWrap;

  static Napi::Function define(Napi::Env env);

 private:
  Napi::Value connect(const Napi::CallbackInfo& call);
  Napi::Value devices(const Napi::CallbackInfo& call);
  void dispose(const Napi::CallbackInfo& call);

  std::shared_ptr<const remote::Worker> worker_;
};

}  // namespace shardscope::addon
