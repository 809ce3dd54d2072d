#include "judge.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "generate.hpp"
#include "loopwright/analysis/witness.hpp"
#include "loopwright/lower/lower.hpp"
#include "loopwright/runtime/executor.hpp"
#include "loopwright/script/load.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/function_ref.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/transforms/catalog.hpp"
#include "loopwright/transforms/program.hpp"
#include "machine.hpp"
#include "memory.hpp"
#include "reference.hpp"

namespace loopwright::fuzz {
namespace {

Kernel load(const Chain& chain, script::Steps steps) {
  return script::load(Span::of("chain.lpy", to_lpy(chain)), script::Language::lpy, transforms::catalog(),
                      {.target = Target::c, .steps = steps})
      .kernel;
}

Kernel take_step(const Kernel& kernel, const Step& step) {
  const Span call = Span::of("step", step.str());
  script::CallArguments arguments{{script::Value::of(kernel)}};
  append(arguments.positional, step.positional);
  for (const auto& [keyword, value] : step.keywords) arguments.keywords.push_back({keyword, value, call});
  const Kernel result = (*transforms::catalog().find(step.function))(arguments, call).as<Kernel>("a kernel");
  ir::verify(*result);
  return result;
}

Bindings with_fixed_sizes(const Chain& chain, Bindings sizes) {
  for (const Step& step : chain.steps) {
    if (step.function != "fix_parameters") continue;
    for (const auto& [size, value] : step.keywords) sizes[size] = value.as<std::int64_t>("a size");
  }
  return sizes;
}

/// After these, the statements and their accesses are no longer those of the reference.
bool rewrites_statements(const Step& step) {
  static const std::vector<std::string> names{"realize_reduction",
                                              "assignment_to_subst",
                                              "alias_temporaries",
                                              "pack_and_unpack_args_for_call",
                                              "save_and_reload_temporaries",
                                              "privatize_temporaries_with_inames",
                                              "unprivatize_temporaries_with_inames"};
  return contains(names, step.function);
}

bool is_true_conflict(const Chain& chain, const analysis::Witness& witness) {
  Bindings sizes{{"n", 1}, {"m", 1}};
  for (const auto& [size, value] : witness.sizes) sizes[size.str()] = value;
  std::vector<Touch> trace;
  interpret(chain, with_fixed_sizes(chain, sizes), &trace);
  const auto find = [&](auto from, const analysis::Witness::Iteration& iteration) {
    return std::find_if(from, trace.end(), [&](const Touch& touch) {
      const auto agrees = [&](const auto& loop) {
        return touch.loops.contains(loop.first.str()) && touch.loops.at(loop.first.str()) == loop.second;
      };
      return iteration.statement == touch.statement && iteration.writes == touch.writes &&
             witness.variable == touch.variable && witness.element == touch.element && all_of(iteration.loops, agrees);
    });
  };
  const auto first = find(trace.begin(), witness.first);
  return (witness.first.writes || witness.second.writes) && first != trace.end() &&
         find(first + 1, witness.second) != trace.end();
}

std::string describe(const analysis::Witness& witness) {
  const auto point = [](const poly::Point& values) {
    return join(values, ", ", [](const auto& entry) { return fmt::format("{}={}", entry.first, entry.second); });
  };
  const auto iteration = [&](const analysis::Witness::Iteration& each) {
    return fmt::format("{}({}) {}", each.statement, point(each.loops), each.writes ? "writes" : "reads");
  };
  return fmt::format("with {}: {}, then {} {}[{}]", point(witness.sizes), iteration(witness.first),
                     iteration(witness.second), witness.variable, join(witness.element));
}

Outcome judge_witness(const Chain& chain, const analysis::Violation& violation) {
  const analysis::Witness& witness = violation.witness();
  const std::string& message = violation.diagnostic().message;
  if (is_true_conflict(chain, witness)) return {Verdict::witnessed, message};
  const std::vector<const Node*> statements = statements_in(chain.body);
  const auto is_written = [&](Symbol id) {
    return any_of(statements, [&](const Node* node) { return id == node->name; });
  };
  const bool can_be_replayed =
      any_of(statements, [&](const Node* node) { return witness.variable == node->target.word; }) &&
      is_written(witness.first.statement) && is_written(witness.second.statement) &&
      !any_of(chain.steps, rewrites_statements);
  if (!can_be_replayed) return {Verdict::refused, message};
  return {Verdict::false_witness, fmt::format("{}\n{}", describe(witness), violation.what())};
}

Tables run_compiled(const Chain& chain, const Bindings& sizes, bool backwards) {
  const Kernel kernel = load(chain, script::Steps::all);
  Tables tables = inputs_for(chain, sizes);
  Arguments arguments;
  for (const auto& [size, value] : sizes) {
    if (kernel->is_size(Symbol(size))) arguments.emplace(size, value);
  }
  for (const auto& [array, table] : tables)
    arguments.emplace(array, to_device(Device::host(), table.values, Shape(table.shape)));
  const Executor executor(silence_warnings(kernel, "*"), Device::host(), {.backwards = backwards});
  for (const auto& [array, result] : executor(executor.arrange(arguments)))
    tables.at(array).values = result.get<std::int32_t>();
  return tables;
}

/// Empty if there is none.
std::string difference(const Tables& actual, const Tables& expected) {
  for (const auto& [array, table] : expected) {
    const std::vector<std::int32_t>& values = actual.at(array).values;
    const auto [wanted, got] = std::mismatch(table.values.begin(), table.values.end(), values.begin());
    if (wanted == table.values.end()) continue;
    return fmt::format("element {} of '{}' (shape {}) is {}, not {}", wanted - table.values.begin(), array,
                       join(table.shape, " x "), *got, *wanted);
  }
  return {};
}

/// Whether a condition, a bound or a subscript reads data.
bool follows_data(const Term& term) {
  if (term.kind == Term::Kind::load || term.kind == Term::Kind::invoke) return any_of(term.operands, reads_data);
  return any_of(term.operands, [&](const Term& operand) { return follows_data(operand); });
}

bool follows_data(const std::vector<Node>& body) {
  return any_of(body, [&](const Node& node) {
    return reads_data(node.end) || (node.condition && reads_data(*node.condition)) || follows_data(node.target) ||
           follows_data(node.value) || follows_data(node.body);
  });
}

Outcome judge_program(const Chain& chain, const Kernel& kernel, const lower::LowerOptions& how, bool compiles) {
  const lower::Program program = lower::lower(*kernel, how);
  if (!program.warnings.empty() && !follows_data(chain.body))
    return {Verdict::false_warning, program.warnings.front().message};
  for (const Bindings& given : chain.sizes) {
    const Bindings sizes = with_fixed_sizes(chain, given);
    const Tables expected = interpret(chain, sizes).value();
    Outcome fault{Verdict::wrong_answer};
    try {
      fault.detail = difference(execute(program, sizes, inputs_for(chain, sizes), how.backwards), expected);
    } catch (const Race& race) {
      fault = {Verdict::race, race.what()};
    }
    if (fault.detail.empty() && std::exchange(compiles, false)) {
      fault.detail = difference(run_compiled(chain, sizes, how.backwards), expected);
      if (!fault.detail.empty()) fault.detail += ", but only once compiled";
    }
    if (fault.detail.empty()) continue;
    if (!program.warnings.empty()) return {Verdict::warned, program.warnings.front().message};
    return {fault.verdict,
            fmt::format("on {}{} with n={}, m={}: {}", name_of(how.target), how.backwards ? ", backwards," : "",
                        sizes.at("n"), sizes.at("m"), fault.detail)};
  }
  return {};
}

bool is_parallel(const ir::KernelData& kernel) {
  return any_of(kernel.inames, [](const ir::Iname& iname) {
    return iname.tag.is_hardware() || iname.tag.kind == ir::Tag::Kind::vector;
  });
}

Outcome judge_answers(const Chain& chain, const Kernel& kernel, const JudgeOptions& options) {
  bool has_work_items = is_parallel(*kernel);
  for (const ir::Callee& callee : kernel->callees) has_work_items = has_work_items || is_parallel(*callee.kernel);
  const Outcome on_c = judge_program(chain, kernel, {.target = Target::c, .backwards = has_work_items, .verify = true},
                                     options.compiles);
  if (on_c.verdict != Verdict::accepted || !has_work_items) return on_c;
  return judge_program(chain, kernel, {.target = chain.seed % 2 == 0 ? Target::cuda : Target::opencl}, false);
}

/// Gives a verdict on whatever `trial` throws.
Outcome attempt(const Chain& chain, FunctionRef<Outcome()> trial) {
  const bool is_as_written = chain.steps.empty() && fusion_point(chain) == 0;
  try {
    return trial();
  } catch (const analysis::Violation& violation) {
    return is_as_written ? Outcome{Verdict::false_refusal, violation.what()} : judge_witness(chain, violation);
  } catch (const Error& failure) {
    if (failure.diagnostic().cause == Cause::internal) return {Verdict::crash, failure.what()};
    return is_as_written ? Outcome{Verdict::false_refusal, failure.what()}
                         : Outcome{Verdict::refused, failure.diagnostic().message};
  } catch (const std::exception& failure) {
    return {Verdict::crash, failure.what()};
  }
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, verdict_count> names{"accepted",
                                                              "accepted with a warning",
                                                              "refused with a true witness",
                                                              "refused otherwise",
                                                              "undefined",
                                                              "wrong answer",
                                                              "race",
                                                              "false witness",
                                                              "false warning",
                                                              "false refusal",
                                                              "crash"};
  return names.at(static_cast<std::size_t>(verdict));
}

Chain random_chain(std::uint64_t seed) {
  constexpr int most_tries = 24;
  Chain chain = random_kernel(seed);
  Dice dice(~seed);
  // Few long chains are legal by luck, so some chains keep only the steps that the compiler accepts.
  const bool is_guided = dice.percent(25);
  const auto length = static_cast<std::size_t>(is_guided ? dice.between(4, 8) : dice.between(1, 5));
  std::optional<Kernel> kernel;
  const auto advance = [&] {
    const Kernel next = kernel ? take_step(*kernel, chain.steps.back()) : load(chain, script::Steps::none);
    if (is_guided) lower::lower(*next, {.target = Target::c});
    kernel = next;
    return Outcome();
  };
  if (attempt(chain, advance).verdict != Verdict::accepted) return chain;
  for (int tries = 0; tries < most_tries && chain.steps.size() < length; ++tries) {
    const std::optional<Step> step = random_step(chain, kernel.value(), dice);
    if (!step) continue;
    chain.steps.push_back(*step);
    const Verdict verdict = attempt(chain, advance).verdict;
    if (is_failure(verdict)) break;
    if (verdict != Verdict::accepted) chain.steps.pop_back();
  }
  return chain;
}

Outcome judge(const Chain& chain, const JudgeOptions& options) {
  const auto is_defined = [&](const Bindings& sizes) {
    return interpret(chain, with_fixed_sizes(chain, sizes)).has_value();
  };
  if (statements_in(chain.body).empty() || !all_of(chain.sizes, is_defined)) return {Verdict::undefined};
  return attempt(chain, [&] {
    Kernel kernel = set_options(load(chain, script::Steps::none), {.check_schedule = options.checks_schedule});
    for (const Step& step : chain.steps) kernel = take_step(kernel, step);
    return judge_answers(chain, kernel, options);
  });
}

}  // namespace loopwright::fuzz
