#pragma once

#include <napi.h>

#include <memory>

#include "runtime/chat/chat_turn.h"

namespace shardscope::addon {

/// `NativeChat` of extension/engine/addon.ts.
class Chat : public Napi::ObjectWrap<Chat> {
 public:
  explicit Chat(const Napi::CallbackInfo& call);

  static Napi::Function define(Napi::Env env);

  runtime::ChatTurn& turn() const;

 private:
  Napi::Value describe(const Napi::CallbackInfo& call);
  Napi::Value parse(const Napi::CallbackInfo& call);
  void dispose(const Napi::CallbackInfo& call);

  std::unique_ptr<runtime::ChatTurn> turn_;
};

}  // namespace shardscope::addon
