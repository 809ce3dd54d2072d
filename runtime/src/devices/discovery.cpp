// Finds the devices of this machine.

#include "backends/backend.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "loopwright/runtime/device.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright {
namespace {

/// The devices of one target, or why there are none.
struct Family {
  std::vector<Device> devices;
  std::string absence;

  const Device* first_gpu() const {
    const auto found = std::find_if(devices.begin(), devices.end(), [](const Device& d) { return d.info().is_gpu; });
    return found == devices.end() ? nullptr : &*found;
  }
};

/// A family is looked for when it is first needed, and never destroyed: drivers shut down in no fixed order at exit.
template <runtime::Backends (*find)()>
const Family& discovered() {
  static const Family* const family = [] {
    try {
      return new Family{map_to_vector(find(), [](const auto& backend) { return Device(backend); }), {}};
    } catch (const Error& fault) {
      return new Family{{}, fault.diagnostic().message};
    }
  }();
  return *family;
}

runtime::Backends find_c_backends() { return {runtime::make_c_backend()}; }
runtime::Backends find_cuda_compiler() { return {runtime::make_cuda_compiler_backend()}; }

const Family& family_of(Target target) {
  if (target == Target::cuda) return discovered<runtime::find_cuda_backends>();
  return target == Target::opencl ? discovered<runtime::find_opencl_backends>() : discovered<find_c_backends>();
}

std::string known_devices() {
  return "the devices here are " + quote_each(map_to_vector(Device::list(), [](const Device& d) { return d.id(); }));
}

}  // namespace

Device Device::host() { return family_of(Target::c).devices.front(); }

Device Device::best() {
  if (const Device* gpu = family_of(Target::cuda).first_gpu(); gpu != nullptr && runtime::nvrtc_is_installed()) {
    return *gpu;
  }
  const Device* gpu = family_of(Target::opencl).first_gpu();
  return gpu != nullptr ? *gpu : host();
}

Device Device::best(Target target, const CallSite& call) {
  const Family& family = family_of(target);
  if (family.devices.empty()) {
    throw error(call, "there is no {} device: {}", name_of(target), family.absence).help(known_devices());
  }
  const Device* gpu = family.first_gpu();
  return gpu != nullptr ? *gpu : family.devices.front();
}

Device Device::open(std::string_view id, const CallSite& call) {
  if (id == "cuda:none") return discovered<find_cuda_compiler>().devices.front();
  for (const Target target : {Target::c, Target::opencl, Target::cuda}) {
    if (id.substr(0, id.find(':')) != name_of(target)) continue;
    const Family& family = family_of(target);
    if (id == name_of(target) || family.devices.empty()) return best(target, call);
    for (const Device& device : family.devices) {
      if (device.id() == id) return device;
    }
  }
  throw error(call, "there is no device '{}'", id).help(known_devices());
}

std::vector<Device> Device::list() {
  std::vector<Device> devices;
  for (const Target target : {Target::c, Target::opencl, Target::cuda}) append(devices, family_of(target).devices);
  return devices;
}

}  // namespace loopwright
