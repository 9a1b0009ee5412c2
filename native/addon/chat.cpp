#include "addon/chat.h"

#include "addon/async.h"
#include "addon/model.h"
#include "addon/values.h"

namespace shardscope::addon {
namespace {

runtime::ToolCall read_tool_call(Napi::Value value) {
  return {field<std::string>(value, "id"), field<std::string>(value, "name"), field<std::string>(value, "arguments")};
}

runtime::Tool read_tool(Napi::Value value) {
  return {field<std::string>(value, "name"), field<std::string>(value, "description"),
          field<std::string>(value, "parameters")};
}

runtime::Message read_message(Napi::Value value) {
  const auto read_image = [](Napi::Value tokens) { return from_js_array(tokens, from_js<llama_token>); };
  return {field<std::string>(value, "role"),
          field<std::string>(value, "content"),
          optional_field<std::string>(value, "reasoning").value_or(""),
          array_field(value, "toolCalls", read_tool_call),
          optional_field<std::string>(value, "toolCallId").value_or(""),
          array_field(value, "images", read_image)};
}

Napi::Value write_tool_call(Napi::Env env, const runtime::ToolCall& call) {
  Napi::Object object = Napi::Object::New(env);
  object["id"] = call.id;
  object["name"] = call.name;
  object["arguments"] = call.arguments;
  return object;
}

}  // namespace

Napi::Function Chat::define(Napi::Env env) {
  return DefineClass(env, "Chat",
                     {
                         InstanceMethod<&Chat::describe>("describe"),
                         InstanceMethod<&Chat::parse>("parse"),
                         InstanceMethod<&Chat::dispose>("dispose"),
                     });
}

Chat::Chat(const Napi::CallbackInfo& call) : ObjectWrap(call) {
  const runtime::ChatRequest request{array_field(call[1], "messages", read_message),
                                     array_field(call[1], "tools", read_tool), field<bool>(call[1], "requiresTool"),
                                     field<bool>(call[1], "separatesReasoning")};
  with_codes(call.Env(), [&] {
    turn_ = std::make_unique<runtime::ChatTurn>(Model::Unwrap(call[0].As<Napi::Object>())->chat_template(), request);
  });
}

runtime::ChatTurn& Chat::turn() const {
  return *opened_or_throw(turn_, "The chat");
}

Napi::Value Chat::describe(const Napi::CallbackInfo& call) {
  Napi::Object facts = Napi::Object::New(call.Env());
  facts["tokens"] = to_js_numbers(call.Env(), turn().tokens());
  facts["openingTokens"] = double(turn().opening_tokens());
  facts["markupTokens"] = to_js_numbers(call.Env(), turn().markup_tokens());
  facts["stops"] =
      to_js_array(call.Env(), turn().stops(), [](Napi::Env /*env*/, const std::string& stop) { return stop; });
  return facts;
}

Napi::Value Chat::parse(const Napi::CallbackInfo& call) {
  const runtime::Message reply = turn().parse(from_js<std::string>(call[0]), from_js<bool>(call[1]));
  Napi::Object object = Napi::Object::New(call.Env());
  object["text"] = reply.content;
  object["reasoning"] = reply.reasoning;
  object["toolCalls"] = to_js_array(call.Env(), reply.tool_calls, write_tool_call);
  return object;
}

void Chat::dispose(const Napi::CallbackInfo& /*call*/) {
  turn_.reset();
}

}  // namespace shardscope::addon
