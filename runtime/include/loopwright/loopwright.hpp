#pragma once

// The whole public interface.

#include "loopwright/codegen/generate_code.hpp"
#include "loopwright/count/costs.hpp"
#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/ir/dependency_graph.hpp"
#include "loopwright/ir/kernel.hpp"
#include "loopwright/runtime/array.hpp"
#include "loopwright/runtime/auto_test.hpp"
#include "loopwright/runtime/device.hpp"
#include "loopwright/runtime/device_rates.hpp"
#include "loopwright/runtime/executor.hpp"
#include "loopwright/runtime/npy.hpp"
#include "loopwright/runtime/warnings.hpp"
#include "loopwright/support/error.hpp"
#include "loopwright/transforms/calls.hpp"
#include "loopwright/transforms/data.hpp"
#include "loopwright/transforms/diff_kernel.hpp"
#include "loopwright/transforms/instructions.hpp"
#include "loopwright/transforms/load_kernel.hpp"
#include "loopwright/transforms/loops.hpp"
#include "loopwright/transforms/program.hpp"
