// The system's compiler makes a shared library, which is loaded into this process.

#include "backends/c/module.hpp"

#include <mutex>
#include <optional>

#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/text.hpp"
#include "system/system.hpp"

namespace loopwright::runtime {
namespace {

using Words = std::vector<std::string>;

/// None of these changes a result, except that a multiplication and an addition may be fused, as they are on GPUs.
Words required_flags() {
  return {"-std=gnu11",        "-O3", "-fPIC", "-shared", "-fwrapv", "-fno-math-errno", "-fno-trapping-math",
          "-ffp-contract=fast"};
}

/// Those that some compilers or processors lack.
Words optional_flags() { return {"-fopenmp", "-march=native", "-mprefer-vector-width=512"}; }

/// Compiles `text` into the folder's "kernel.so". Returns the log of a failure.
std::optional<std::string> compile(const ScratchFolder& folder, const std::string& text, const Words& flags) {
  const std::string chosen = environment({"LOOPWRIGHT_CC", "CC"});
  Words command = split_words(trim(chosen).empty() ? "cc" : chosen);
  append(command, required_flags());
  append(command, Words{folder.file("kernel.c"), "-o", folder.file("kernel.so")});
  append(command, flags);  // after the source, as they may name libraries
  command.emplace_back("-lm");
  write_file(folder.file("kernel.c"), {text});
  try {
    if (run_program(command, folder.file("log"))) return std::nullopt;
  } catch (const Error& fault) {
    throw error({}, "the C target needs a C compiler: {}", fault.diagnostic().message)
        .help("install gcc or clang, or name a compiler in LOOPWRIGHT_CC");
  }
  return read_file(folder.file("log"));
}

Words working_flags() {
  const ScratchFolder folder;
  const auto work = [&](const Words& flags) { return !compile(folder, "int probe;\n", flags); };
  if (work(optional_flags())) return optional_flags();
  return filtered(optional_flags(), [&](const std::string& flag) { return work({flag}); });
}

class CModule final : public Module {
 public:
  CModule(const std::string& path, const codegen::Source& source) : library_({path}, Library::Lifetime::owned) {
    // OpenMP's threads outlive the kernel that started them, so their code must.
    library_.pin_provider_of("omp_get_max_threads");
    for (const auto& function : source.functions) functions_.push_back(library_.function(function.name));
  }

  void launch(Queue& /*queue*/, std::size_t function, const Grid& /*groups*/, const Grid& /*group_size*/,
              const Parameters& parameters) const override {
    functions_[function](const_cast<void**>(parameters.addresses.data()));
  }

 private:
  Library library_;
  std::vector<void (*)(void**)> functions_;
};

/// The optional flags that last worked.
class KnownFlags {
 public:
  Words get() {
    const std::scoped_lock lock(mutex_);
    return flags_;
  }
  void set(const Words& flags) {
    const std::scoped_lock lock(mutex_);
    flags_ = flags;
  }

 private:
  std::mutex mutex_;
  Words flags_ = optional_flags();
};

KnownFlags& known_flags() {
  static KnownFlags flags;
  return flags;
}

}  // namespace

std::unique_ptr<Module> build_c_module(const codegen::Source& source, const std::vector<std::string>& options) {
  const ScratchFolder folder;
  const auto attempt = [&](Words flags) {
    append(flags, options);
    return compile(folder, source.text, flags);
  };
  // The flags are probed only after a failure, so that most processes run the compiler once.
  const Words flags = known_flags().get();
  std::optional<std::string> log = attempt(flags);
  if (log) {
    const Words working = working_flags();
    if (working != flags) log = attempt(working);
    if (!log) known_flags().set(working);
  }
  if (log) throw BuildFailure(*log);
  try {
    return std::make_unique<CModule>(folder.file("kernel.so"), source);
  } catch (const Error& fault) {
    throw BuildFailure(fault.diagnostic().message);  // such as a function that nothing defines
  }
}

}  // namespace loopwright::runtime
