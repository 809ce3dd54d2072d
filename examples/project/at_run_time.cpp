// Loads the kernel file that its argument names, and calls it on the best device.

#include <cstdio>
#include <vector>

#include <loopwright/loopwright.hpp>

namespace lw = loopwright;

int main(int argc, char** argv) try {
  const lw::Device device = lw::Device::best();
  const lw::Executor matvec(lw::load_kernel(argc > 1 ? argv[1] : "matvec.lpy", device.target()), device);
  const lw::Array a = lw::to_device(device, std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  const lw::Array x = lw::to_device(device, std::vector<float>{1, 10, 100}, {3});
  const std::vector<float> y = matvec({{"a", a}, {"x", x}}).at("y").get<float>();
  std::printf("%g %g\n", y[0], y[1]);
} catch (const lw::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
