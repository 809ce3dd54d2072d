#pragma once

#include <memory>
#include <string>

namespace loopwright {

namespace ir {
struct KernelData;
}

/// An immutable kernel: what to compute and how. Copies are cheap, and may be used from several threads at once.
class Kernel {
 public:
  const std::string& name() const;
  std::string str() const;  ///< its arguments, loops and statements, for a person to read

  /// The compiler's own view. `loopwright::ir` is no stable interface.
  Kernel(ir::KernelData data);
  const ir::KernelData& operator*() const { return *data_; }
  const ir::KernelData* operator->() const { return data_.get(); }

 private:
  std::shared_ptr<const ir::KernelData> data_;
};

}  // namespace loopwright
