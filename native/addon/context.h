#pragma once

#include <napi.h>

#include <memory>

#include "runtime/sequence/context.h"
#include "runtime/sequence/sampler.h"

namespace shardscope::addon {

/// `NativeContext` of extension/engine/addon.ts.
class Context : public Napi::ObjectWrap<Context> {
 public:
  using ObjectWrap::ObjectWrap;

  static Napi::Function define(Napi::Env env);

 private:
  Napi::Value open(const Napi::CallbackInfo& call);
  Napi::Value process(const Napi::CallbackInfo& call);
  Napi::Value process_tile(const Napi::CallbackInfo& call);
  void start_sampling(const Napi::CallbackInfo& call);
  Napi::Value sample(const Napi::CallbackInfo& call);
  Napi::Value logits(const Napi::CallbackInfo& call);
  Napi::Value latest_logits(const Napi::CallbackInfo& call);
  Napi::Value needs_checkpoints(const Napi::CallbackInfo& call);
  Napi::Value add_checkpoint(const Napi::CallbackInfo& call);
  Napi::Value truncate(const Napi::CallbackInfo& call);
  Napi::Value remove(const Napi::CallbackInfo& call);
  Napi::Value copy(const Napi::CallbackInfo& call);
  Napi::Value snapshot(const Napi::CallbackInfo& call);
  Napi::Value profile(const Napi::CallbackInfo& call);
  Napi::Value values(const Napi::CallbackInfo& call);
  void dispose(const Napi::CallbackInfo& call);

  const std::shared_ptr<runtime::Context>& opened() const;

  std::shared_ptr<runtime::Context> context_;
  std::shared_ptr<runtime::Sampler> sampler_;
};

}  // namespace shardscope::addon
