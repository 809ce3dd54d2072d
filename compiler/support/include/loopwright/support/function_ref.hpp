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
    requires std::is_invocable_r_v<Result, const Callable&, Args...>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* self, Args... args) {
          return static_cast<Result>((*static_cast<const Callable*>(self))(std::forward<Args>(args)...));
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace loopwright
