#pragma once

// The promise under test: a chain is either refused, with a true witness, or it gives the reference's answer.

#include <cstdint>
#include <string>
#include <string_view>

#include "model.hpp"

namespace loopwright::fuzz {

enum class Verdict : std::uint8_t {
  accepted,   ///< and right
  warned,     ///< accepted with a warning that it could not be checked, and so free to be wrong
  witnessed,  ///< refused, and replaying the witness shows a true conflict
  refused,    ///< for another reason, or with a witness in terms that only the transformed kernel has
  undefined,  ///< the kernel has no meaning, as happens when it is shrunk too far
  // The rest are failures.
  wrong_answer,
  race,  ///< also a barrier or a shuffle that only part of a group reaches
  false_witness,
  false_warning,  ///< of a kernel in which nothing depends on data
  false_refusal,  ///< of the kernel with no steps
  crash,          ///< also an internal error, or an access outside a buffer
};
constexpr std::size_t verdict_count = static_cast<std::size_t>(Verdict::crash) + 1;

inline bool is_failure(Verdict verdict) { return verdict >= Verdict::wrong_answer; }
std::string_view name_of(Verdict verdict);

struct Outcome {
  Verdict verdict = Verdict::accepted;
  std::string detail;
};

struct JudgeOptions {
  bool compiles = false;  ///< also read the chain's text and run it through the C compiler
  bool checks_schedule = true;
};

/// A random kernel with random steps that apply to it, or with a last one that fails in a way that needs judging.
Chain random_chain(std::uint64_t seed);

Outcome judge(const Chain& chain, const JudgeOptions& options = {});

}  // namespace loopwright::fuzz
