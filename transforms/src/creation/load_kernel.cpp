#include "loopwright/transforms/load_kernel.hpp"

#include "loopwright/script/load.hpp"
#include "loopwright/transforms/automatic.hpp"
#include "loopwright/transforms/catalog.hpp"

namespace loopwright {

Kernel load_kernel(const std::string& path, Target target, const LoadKernelOptions& options, const CallSite& call) {
  try {
    script::LoadOptions choice{target, options.schedule, options.kernel, options.definitions};
    choice.scheduler = automatic_scheduler(Machine::typical_of(target));
    return script::load(script::read_source(path), script::language_of(path), transforms::catalog(), choice).kernel;
  } catch (const Error& failure) {
    throw failure.or_at(call);
  }
}

}  // namespace loopwright
