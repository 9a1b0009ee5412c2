#include "addon/async.h"

#include <exception>
#include <new>
#include <system_error>
#include <utility>

#include "runtime/errors.h"

namespace shardscope::addon {
namespace {

constexpr char kOutOfMemory[] =
    "The engine stopped because memory ran out. Free some, shorten the context, or choose a smaller model.";

class Task : public Napi::AsyncWorker {
 public:
  Task(Napi::Env env, std::function<Deliver()> work) : AsyncWorker(env), work_(std::move(work)), deferred_(env) {}

  Napi::Promise promise() const { return deferred_.Promise(); }

 private:
  void Execute() override {
    try {
      deliver_ = std::exchange(work_, nullptr)();
    } catch (...) {
      deliver_ = [error = std::current_exception()](Napi::Env) -> Napi::Value { std::rethrow_exception(error); };
    }
  }

  void OnOK() override {
    try {
      deferred_.Resolve(std::exchange(deliver_, nullptr)(Env()));
    } catch (...) {
      deferred_.Reject(current_error(Env()).Value());
    }
  }

  std::function<Deliver()> work_;
  Deliver deliver_;
  Napi::Promise::Deferred deferred_;
};

Napi::Error with_code(Napi::Env env, const std::exception& cause, const char* code) {
  Napi::Error error = Napi::Error::New(env, cause.what());
  error.Set("code", code);
  return error;
}

}  // namespace

Napi::Value run_async(Napi::Env env, std::function<Deliver()> work) {
  auto* task = new Task(env, std::move(work));  // Deletes itself when it has settled.
  task->Queue();
  return task->promise();
}

Napi::Error current_error(Napi::Env env) {
  try {
    throw;
  } catch (const runtime::Refusal& error) {
    Napi::Error refusal = with_code(env, error, "input");
    refusal.Set("deviceName", error.facts.device);
    refusal.Set("tensorName", error.facts.tensor);
    return refusal;
  } catch (const runtime::Fatal& error) {
    return with_code(env, error, "fatal");
  } catch (const std::bad_alloc&) {
    // Neither llama.cpp nor a driver can be trusted to have unwound from that.
    return with_code(env, runtime::Fatal(kOutOfMemory), "fatal");
  } catch (const std::system_error& error) {
    // Vulkan's backend throws these through llama.cpp, as after a driver's reset.
    return with_code(env, runtime::Fatal(std::string("The engine stopped because of ") + error.what() + "."), "fatal");
  } catch (const std::exception& error) {
    return with_code(env, error, "failure");
  }
}

}  // namespace shardscope::addon
