#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "loopwright/poly/set.hpp"
#include "loopwright/support/span.hpp"

namespace loopwright::ir {

/// A transformation that was applied, kept so that a later refusal can point at it.
struct Step {
  std::string description;  ///< the subject of a sentence: "tagging 'i' as g.0"
  Span span;

  explicit operator bool() const { return !description.empty(); }
};

/// How the iterations of a loop run.
struct Tag {
  enum class Kind : std::uint8_t {
    sequential,
    ordered,      ///< `ord`
    group,        ///< `g.N`
    local,        ///< `l.N`
    local_auto,   ///< `l.auto`, until a staging transformation resolves it
    unroll,       ///< `unr`
    unroll_hint,  ///< `unr_hint`, `unr_hint.N`
    ilp,          ///< `ilp`, `ilp.unr`: each statement runs all the iterations before the next statement runs any
    ilp_loop,     ///< `ilp.seq`: the same, not unrolled
    vector,       ///< `vec`: as `ilp`, and the iterations of one statement run at once
  };
  Kind kind = Kind::sequential;
  int number = 0;  ///< the axis, or the factor of a hint

  /// "for" and "None" are sequential. An unknown tag is an error at `where`.
  static Tag parse(std::string_view text, const Span& where);
  bool is_hardware() const { return kind == Kind::group || kind == Kind::local; }
  bool is_interleaved() const { return kind == Kind::ilp || kind == Kind::ilp_loop || kind == Kind::vector; }
  auto operator<=>(const Tag&) const = default;
  std::string str() const;
};

/// A loop variable. Its range lives in the `Loops` of the statements and reductions that use it.
struct Iname {
  Symbol name;
  Tag tag;
  int head_slab = 0, tail_slab = 0;  ///< iterations to peel off each end
  Span span;
  Step tagged_by;
  /// The hardware instruction that runs this loop at once, if any, and which of its declared loops this is.
  Symbol instruction;
  int instruction_loop = 0;
  Symbols labels;  ///< the user's own tags, which only travel with it
};

/// One loop of the kernel as written, and its value in terms of the present inames.
struct Origin {
  Symbol loop;  ///< a name of its own, which no step changes: the iname's, with `#N` where kernels' names met
  poly::Affine value;
  /// How many `for` blocks enclose and include this loop's. Among loops of equal depth the text fixes no nesting.
  /// Loops that no block names have a depth of `unblocked` or more.
  int depth = 0;
  static constexpr int unblocked = 1000;

  Symbol spelling() const;  ///< the loop's name in the user's text
  bool operator==(const Origin&) const = default;
};

/// The iterations of a statement, a reduction or a sub-array.
struct Loops {
  Symbols inames;  ///< in the nesting that is preferred where nothing else decides, outermost first
  /// The exact set. Besides `inames` it may mention sizes, scalar temporaries (bounds read from data) and, for a
  /// reduction or a sub-array, the inames around it.
  poly::Set domain;
  /// Which written iteration each present one is. An iname that no value mentions repeats the same iteration.
  /// Empty for the fill and drain of a stage, which run on behalf of its uses.
  std::vector<Origin> origin;

  /// Loops that are their own origin.
  static Loops as_written(Symbols inames, poly::Set domain, int depth = 0);
  /// These loops with `inner` nested in them.
  Loops around(const Loops& inner) const;
  Loops substitute(const poly::Substitution& values) const;  ///< in the domain and origin; `inames` stays
  bool operator==(const Loops&) const = default;
};

}  // namespace loopwright::ir
