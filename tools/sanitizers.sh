# shellcheck shell=bash
# Sourced by tools/sanitize and tools/fuzz-parsers: configures the builds that have sanitizers, with Clang.
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_test_tools
install_packages clang-19 libclang-rt-19-dev llvm-19

# CUDA maps memory into the gap, and PoCL's LLVM replaces the stack for signals. Tests ask for more memory than there
# is, and crash the tuner's workers on purpose.
export ASAN_OPTIONS=protect_shadow_gap=0:use_sigaltstack=0:allocator_may_return_null=1:handle_segv=0
export UBSAN_OPTIONS=print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/tests/support/foreign_leaks.txt:print_suppressions=0
export TSAN_OPTIONS=suppressions=$PWD/tests/support/foreign_races.txt

# Sanitizers may fail to start if the system randomises addresses widely.
with_fixed_addresses() {
  if setarch "$(uname -m)" -R true 2>/dev/null; then setarch "$(uname -m)" -R "$@"; else "$@"; fi
}

# A sanitizer has to start with the process, so the module gets a Python that is linked with it, in FOLDER/bin.
build_interpreter() {
  local home=$1 library
  [ ! -f "$home/done" ] || return 0
  "$python" -m venv --clear --copies --without-pip "$home"
  "$python" -c 'import site; print(*site.getsitepackages(), sep="\n")' >"$(echo "$home"/lib/*/site-packages)/outer.pth"
  library=$("$python" -c 'from sysconfig import get_config_var as get; print(get("LIBDIR"), get("LDLIBRARY"), sep="/")')
  clang++-19 -fsanitize=address,undefined -o "$home/bin/python" -x c++ - -x none "$library" -Wl,-rpath,"${library%/*}" <<'SOURCE'
extern "C" int Py_BytesMain(int, char**);
extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }  // Python frees little when it ends
int main(int count, char** words) { return Py_BytesMain(count, words); }
SOURCE
  touch "$home/done"
}

# build_sanitized address|thread TARGET, in build-address or build-thread. The first serves libFuzzer too.
build_sanitized() {
  local folder=$PWD/build-$1 options=(-DLOOPWRIGHT_SANITIZE=thread -DLOOPWRIGHT_PYTHON=OFF)
  if [ "$1" = address ]; then
    build_interpreter "$folder/interpreter"
    options=("-DLOOPWRIGHT_SANITIZE=address,undefined,fuzzer-no-link" -DCMAKE_CXX_FLAGS=-O1
      -DPython_EXECUTABLE="$folder/interpreter/bin/python")
  fi
  configure "$folder" -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None -DLOOPWRIGHT_PRECOMPILE=ON \
    -DLOOPWRIGHT_INSTALL=OFF "${options[@]}"
  with_fixed_addresses cmake --build "$folder" --parallel "$(nproc)" --target "$2"
}
