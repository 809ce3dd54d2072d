#pragma once

#include <type_traits>
#include <utility>

namespace loopwright {

template <class Signature>
class FunctionRef;

/// A callback parameter that neither allocates nor makes its function a template. It must not be stored.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Callable>
    requires(std::is_invocable_r_v<Result, const Callable&, Args...> && !std::is_function_v<Callable>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* self, Args... args) {
          return static_cast<Result>((*static_cast<const Callable*>(self))(std::forward<Args>(args)...));
        }) {}
  FunctionRef(Result (*function)(Args...))
      : callable_(reinterpret_cast<void*>(function)), call_([](const void* self, Args... args) {
          return reinterpret_cast<Result (*)(Args...)>(const_cast<void*>(self))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace loopwright
