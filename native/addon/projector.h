#pragma once

#include <napi.h>

#include <memory>

#include "vision/projector.h"

namespace shardscope::addon {

/// `NativeProjector` of extension/engine/addon.ts.
class Projector : public Napi::ObjectWrap<Projector> {
 public:
  using ObjectWrap::ObjectWrap;

  static Napi::Function define(Napi::Env env);

 private:
  static Napi::Value is_for_images(const Napi::CallbackInfo& call);
  Napi::Value load(const Napi::CallbackInfo& call);
  Napi::Value prepare(const Napi::CallbackInfo& call);
  Napi::Value encode(const Napi::CallbackInfo& call);
  void dispose(const Napi::CallbackInfo& call);

  const std::shared_ptr<vision::Projector>& loaded() const;

  std::shared_ptr<vision::Projector> projector_;
};

}  // namespace shardscope::addon
