#include "addon/context.h"

#include <stdexcept>

#include "addon/async.h"
#include "addon/chat.h"
#include "addon/model.h"
#include "addon/snapshot.h"
#include "addon/values.h"
#include "runtime/sequence/sampler.h"

namespace shardscope::addon {
namespace {

runtime::Tokens read_tokens(Napi::Value value) {
  return from_js_array(value, from_js<llama_token>);
}

runtime::ReplyPrefix read_opening(Napi::Value value) {
  return {field<std::string>(value, "start"), array_field(value, "tokens", from_js<llama_token>),
          array_field(value, "avoid", from_js<std::string>), field<bool>(value, "isOptional")};
}

runtime::Sampling read_sampling(Napi::Value value) {
  return {field<float>(value, "temperature"),
          field<int>(value, "topK"),
          field<float>(value, "topP"),
          field<float>(value, "minP"),
          field<float>(value, "repeatPenalty"),
          optional_field<uint32_t>(value, "seed"),
          read_opening(value.As<Napi::Object>().Get("opening"))};
}

runtime::Phase read_phase(Napi::Value value) {
  return from_js<std::string>(value) == "decode" ? runtime::Phase::decode : runtime::Phase::prefill;
}

}  // namespace

Napi::Function Context::define(Napi::Env env) {
  return DefineClass(env, "Context",
                     {
                         InstanceMethod<&Context::open>("open"),
                         InstanceMethod<&Context::process>("process"),
                         InstanceMethod<&Context::process_tile>("processTile"),
                         InstanceMethod<&Context::start_sampling>("startSampling"),
                         InstanceMethod<&Context::sample>("sample"),
                         InstanceMethod<&Context::logits>("logits"),
                         InstanceMethod<&Context::latest_logits>("latestLogits"),
                         InstanceMethod<&Context::needs_checkpoints>("needsCheckpoints"),
                         InstanceMethod<&Context::add_checkpoint>("addCheckpoint"),
                         InstanceMethod<&Context::truncate>("truncate"),
                         InstanceMethod<&Context::remove>("remove"),
                         InstanceMethod<&Context::copy>("copy"),
                         InstanceMethod<&Context::snapshot>("snapshot"),
                         InstanceMethod<&Context::profile>("profile"),
                         InstanceMethod<&Context::values>("values"),
                         InstanceMethod<&Context::dispose>("dispose"),
                     });
}

Napi::Value Context::open(const Napi::CallbackInfo& call) {
  const auto& model = Model::Unwrap(call[0].As<Napi::Object>())->loaded();
  runtime::ContextShape shape;
  shape.outputs = field<uint32_t>(call[1], "outputs");
  shape.tokens = field<uint32_t>(call[1], "size");
  shape.batch = field<uint32_t>(call[1], "batch");
  shape.keeps_all_tokens = field<bool>(call[1], "keepsAllTokens");
  shape.caches_experts = field<bool>(call[1], "cachesExperts");
  shape.drafts = field<bool>(call[1], "drafts");
  return run_async(call.Env(), [this, model, shape]() -> Deliver {
    return [this, context = std::make_shared<runtime::Context>(model, shape)](Napi::Env env) {
      context_ = context;
      return nothing(env);
    };
  });
}

Napi::Value Context::process(const Napi::CallbackInfo& call) {
  return run_async(
      call.Env(), [context = opened(), tokens = read_tokens(call[0]), outputs = from_js<size_t>(call[1])]() -> Deliver {
        context->process(tokens, outputs);
        return nothing;
      });
}

Napi::Value Context::process_tile(const Napi::CallbackInfo& call) {
  return run_async(call.Env(),
                   [context = opened(), tile = from_handle<runtime::Embeddings>(call[0]),
                    begin = from_js<size_t>(call[1]), end = from_js<size_t>(call[2])]() -> Deliver {
                     context->process(*tile, begin, end);
                     return nothing;
                   });
}

void Context::start_sampling(const Napi::CallbackInfo& call) {
  const runtime::ChatTurn* turn = call[1].IsUndefined() ? nullptr : &Chat::Unwrap(call[1].As<Napi::Object>())->turn();
  with_codes(call.Env(),
             [&] { sampler_ = std::make_shared<runtime::Sampler>(opened()->model(), read_sampling(call[0]), turn); });
}

Napi::Value Context::sample(const Napi::CallbackInfo& call) {
  if (!sampler_) throw std::logic_error("Sampling has not been started.");
  return run_async(call.Env(),
                   [context = opened(), sampler = sampler_, tokens = read_tokens(call[0]), phase = read_phase(call[1]),
                    most_drafted = from_js<size_t>(call[2])]() -> Deliver {
                     const runtime::Sampled sampled = sample_after(*context, *sampler, tokens, phase, most_drafted);
                     return [sampled, length = context->length()](Napi::Env env) {
                       Napi::Object object = Napi::Object::New(env);
                       object["draft"] = to_js_numbers(env, sampled.draft);
                       object["tokens"] = to_js_numbers(env, sampled.tokens);
                       object["length"] = double(length);
                       return object;
                     };
                   });
}

Napi::Value Context::logits(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [context = opened(), tokens = read_tokens(call[0])]() -> Deliver {
    context->process(tokens, tokens.size());
    return
        [rows = context->logits()](Napi::Env env) { return Napi::Buffer<float>::Copy(env, rows.data(), rows.size()); };
  });
}

Napi::Value Context::latest_logits(const Napi::CallbackInfo& call) {
  const std::vector<float> rows = opened()->logits();
  return Napi::Buffer<float>::Copy(call.Env(), rows.data(), rows.size());
}

Napi::Value Context::needs_checkpoints(const Napi::CallbackInfo& call) {
  return Napi::Boolean::New(call.Env(), opened()->needs_checkpoints());
}

Napi::Value Context::add_checkpoint(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [context = opened()]() -> Deliver {
    context->add_checkpoint();
    return nothing;
  });
}

Napi::Value Context::truncate(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [context = opened(), length = from_js<size_t>(call[0])]() -> Deliver {
    return [kept = context->truncate(length)](Napi::Env env) { return Napi::Number::New(env, double(kept)); };
  });
}

Napi::Value Context::remove(const Napi::CallbackInfo& call) {
  return Napi::Boolean::New(call.Env(), opened()->remove(from_js<size_t>(call[0]), from_js<size_t>(call[1])));
}

Napi::Value Context::copy(const Napi::CallbackInfo& call) {
  return run_async(call.Env(), [context = opened(), from = Unwrap(call[0].As<Napi::Object>())->opened()]() -> Deliver {
    context->restore(from->save());
    return nothing;
  });
}

Napi::Value Context::snapshot(const Napi::CallbackInfo& call) {
  const runtime::Phase phase = read_phase(call[0]);
  const std::optional<shard::Snapshot> step = opened()->snapshot(phase);
  return step ? to_js(call.Env(), *step, context_->latest_tokens(phase)) : call.Env().Undefined();
}

Napi::Value Context::profile(const Napi::CallbackInfo& call) {
  return run_async(
      call.Env(), [context = opened(), tokens = read_tokens(call[0]), outputs = from_js<size_t>(call[1])]() -> Deliver {
        return [timings = runtime::profile(*context, tokens, outputs)](Napi::Env env) { return to_js(env, timings); };
      });
}

Napi::Value Context::values(const Napi::CallbackInfo& call) {
  return run_async(call.Env(),
                   [context = opened(), tokens = read_tokens(call[0]), outputs = from_js<size_t>(call[1]),
                    node = from_js<int>(call[2])]() -> Deliver {
                     return [shards = runtime::read_values(*context, tokens, outputs, node)](Napi::Env env) {
                       return to_js(env, shards);
                     };
                   });
}

void Context::dispose(const Napi::CallbackInfo& /*call*/) {
  sampler_.reset();
  context_.reset();
}

const std::shared_ptr<runtime::Context>& Context::opened() const {
  return opened_or_throw(context_, "The context");
}

}  // namespace shardscope::addon
