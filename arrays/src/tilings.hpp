#pragma once

// Schedules for a nest of the loops `row`, `i` and `k`. The lengths of a call choose among a few, so that few kernels
// are built.

#include <cstdint>
#include <optional>
#include <string>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/runtime/device.hpp"

namespace loopwright::arrays {

/// Of the loops that the nest has.
struct LoopLengths {
  std::optional<std::int64_t> rows, columns, terms;
  bool has_close_terms = false;  ///< in memory, the terms lie closer together than the columns
  bool keeps_order = false;      ///< the terms are those of a scan
};

/// Whether results that lie side by side are best computed side by side, in a loop `i` of that length. Otherwise the
/// terms are, and all results count as rows.
bool has_columns(const LoopLengths& loops, std::int64_t columns);

struct Tiling {
  bool has_rows = false, has_columns = false, has_terms = false;
  int lanes = 1;               ///< the work-items along the columns, or along the terms if there are no columns
  int height = 1;              ///< the rows of one group
  int parts = 1;               ///< the groups that share the terms of one result
  bool is_long = false;        ///< a GPU's work-item takes several columns, rather than several rows
  bool rows_lead = false;      ///< they are too many for g.1
  bool terms_outside = false;  ///< a processor sweeps a run of columns for each term

  std::string str() const;
};

Tiling choose_tiling(const LoopLengths& loops, const DeviceInfo& device);
Kernel apply_tiling(const Kernel& kernel, const Tiling& tiling, const DeviceInfo& device);

}  // namespace loopwright::arrays
