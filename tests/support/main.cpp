#include <cstdlib>

#define CATCH_CONFIG_RUNNER
#include "testing/catch.hpp"
#include "testing/paths.hpp"

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#endif

int main(int argc, char** argv) {
  // Tests leave the user's own cache alone.
  setenv("LOOPWRIGHT_CACHE_DIR", loopwright::testing::built_path("test-cache").c_str(), 1);
  unsetenv("LOOPWRIGHT_CACHE_SIZE");
  return Catch::Session().run(argc, argv);
}
