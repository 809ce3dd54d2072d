#pragma once

// Everything that the tool writes as JSON, so that only one file pays for the library's header.

#include <optional>
#include <string>
#include <vector>

#include "loopwright/codegen/generate_code.hpp"
#include "loopwright/runtime/cache.hpp"
#include "loopwright/runtime/device_rates.hpp"
#include "loopwright/runtime/tune.hpp"
#include "statistics.hpp"

namespace loopwright::cli {

struct DeviceReport {
  DeviceInfo info;
  std::optional<DeviceRates> rates;
};

std::string manifest_json(const std::string& name, Target target, const GeneratedCode& code);
std::string to_json(const Measurement& measurement, const ParamValues& tuned);
std::string to_json(const TestResult& result, const ParamValues& tuned);
std::string to_json(const TuneResult& result);
std::string to_json(const Mismatch& mismatch, const Device& device);
std::string to_json(const Statistics& statistics);
std::string to_json(const std::vector<DeviceReport>& devices);
std::string to_json(const CacheInfo& cache);

}  // namespace loopwright::cli
