// Each snippet becomes a Loopwright kernel with the default schedule: an elementwise one as a statement of C text, and
// a reduction as C functions under a reduction operator.

#include <optional>
#include <utility>

#include "kernel_cache.hpp"
#include "loopwright/arrays/elementwise.hpp"
#include "loopwright/arrays/snippets.hpp"
#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/runtime/in_call.hpp"
#include "loopwright/runtime/schedules.hpp"
#include "loopwright/support/c_tokens.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "snippets/portable_c.hpp"
#include "snippets/snippet.hpp"

namespace loopwright {
namespace arrays {
namespace {

std::string domain() { return fmt::format("{{[{0}]: 0<={0}<{1}}}", element_iname, element_count); }

std::string preamble_for(const std::string& own, const std::string& code) {
  return definitions_for(own + "\n" + code) + portable(own);
}

/// `dtype name(parameters) { return expression; }`
CFunction c_function(const std::string& name, DType dtype, const std::vector<std::pair<std::string, DType>>& parameters,
                     const std::string& expression) {
  const auto declare = [](const auto& each) { return c_type_of(each.second) + " " + each.first; };
  const std::string text = fmt::format("static inline {} lw_{}({}) {{\n  return {}({}\n  );\n}}", c_type_of(dtype),
                                       name, parameters.empty() ? "void" : join(parameters, ", ", declare),
                                       dtype == DType::boolean() ? "!!" : "", portable(expression));
  return {.name = name,
          .parameters = map_to_vector(parameters, [](const auto& each) { return each.second; }),
          .results = {dtype},
          .definition = CFunction::Definition{"lw_" + name, text}};
}

/// The code with each `x[i]` of an array parameter shortened to `x`.
std::string without_subscripts(const Snippet& snippet) {
  const std::string_view code = snippet.code();
  const std::vector<std::string_view> tokens = c_tokens::split_tokens(code);
  std::string text;
  const char* copied = code.data();
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
    if (tokens[at + 1] != "[" || !snippet.has_parameter(tokens[at]) || (at > 0 && tokens[at - 1] == ".")) continue;
    text.append(copied, tokens[at + 1].data());
    copied = tokens[at + 3].data() + 1;
  }
  return text.append(copied, code.data() + code.size());
}

}  // namespace

class Map {
 public:
  Map(Snippet snippet, const std::string& preamble)
      : snippet_(std::move(snippet)), kernel_(make(preamble)), key_("map " + snippet_.key() + preamble) {}

  const Snippet& snippet() const { return snippet_; }

  void run(const SnippetCall& call) const {
    const auto schedule = [&] {
      // Long code does not wait for memory, and each copy of it costs the device's compiler dearly.
      const bool is_long = c_tokens::split_tokens(snippet_.code()).size() > 200;
      return runtime::schedule_map(kernel_, element_iname, call.device.info(), is_long ? 1 : 4);
    };
    cached_executor(call.device, key_, schedule)(call.arguments, Span());
    for (const auto& [view, packed] : call.copies) assign(view, packed);
  }

 private:
  Kernel make(const std::string& preamble) const {
    std::vector<std::string> names{fmt::format("i = {}", element_iname)}, read, written;
    if (!snippet_.has_parameter("n")) names.push_back(fmt::format("n = {}", element_count));
    for (const SnippetParameter& each : snippet_.used()) (each.is_written ? written : read).push_back(each.access());
    // The loop lets `continue` skip the rest for this element.
    const std::string code = fmt::format("do {{\n  {}\n;}} while (0);", portable(snippet_.code()));
    return make_kernel(domain(), CInstruction(names, code, read, written, {.within_inames = element_iname}),
                       {.kernel_data = snippet_.declarations(),
                        .name = snippet_.name(),
                        .preambles = {preamble_for(preamble, snippet_.code())},
                        // Its author answers for subscripts other than `i`.
                        .silenced_warnings = {"possible_race", "possible_reordering"}});
  }

  Snippet snippet_;
  Kernel kernel_;
  std::string key_;
};

/// A map that only reads its arrays at `i` is a function of their elements, and runs inside the reduction. Any other
/// fills an array first.
class Fold {
 public:
  struct Operator {
    DType dtype;
    std::string neutral, reduce;
  };

  Fold(const Operator& op, const std::string& name, std::vector<runtime::CParameter> parameters, const std::string& map,
       const std::string& preamble)
      : dtype_(op.dtype), snippet_(name, parameters, map) {
    const auto is_plain = [](const SnippetParameter& each) { return !each.is_used_elsewhere && !each.is_written; };
    const runtime::CParameter mapped{.name = mapped_name, .dtype = dtype_, .is_pointer = true};
    if (!all_of(snippet_.used(), is_plain)) {
      parameters.push_back(mapped);
      const std::string store =
          fmt::format("{}[i] = {}({}\n)", mapped.name, dtype_ == DType::boolean() ? "!!" : "", map);
      first_pass_.emplace(Snippet(name + "_map", parameters, store), preamble);
    }
    const Snippet folded = first_pass_ ? Snippet(name, {mapped}, mapped.name + "[i]") : snippet_;
    kernel_ = make(op, folded, preamble);
    key_ = fmt::format("fold {} {} {}:{} {}:{} {}", key_of(dtype_), folded.key(), op.neutral.size(), op.neutral,
                       op.reduce.size(), op.reduce, preamble);
  }

  Array run(const std::vector<ArgumentValue>& arguments) const {
    SnippetCall call = snippet_.prepare(arguments);
    if (first_pass_) {
      const Array mapped = empty(call.device, {call.count}, dtype_);
      call.arguments.emplace(mapped_name, mapped);
      first_pass_->run(call);
      call.arguments = {{element_count, call.count}, {mapped_name, mapped}};
    }
    const Array result = empty(call.device, {}, dtype_);
    call.arguments.emplace(result_name, result);
    const auto schedule = [&] { return runtime::schedule_reduction(*kernel_, element_iname, call.device.info()); };
    cached_executor(call.device, key_, schedule)(call.arguments, Span());
    return result;
  }

 private:
  static constexpr const char* mapped_name = "mapped_elements";
  static constexpr const char* result_name = "reduced_elements";

  static Kernel make(const Operator& op, const Snippet& map, const std::string& preamble) {
    std::vector<std::pair<std::string, DType>> parameters{{"i", DType::int64()}};
    std::vector<std::string> arguments{element_iname};
    if (!map.has_parameter("n")) {
      parameters.emplace_back("n", DType::int64());
      arguments.emplace_back(element_count);
    }
    for (const SnippetParameter& each : map.used()) {
      parameters.emplace_back(each.name, each.dtype);
      arguments.push_back(each.access());
    }
    std::vector<Declaration> data = map.declarations();
    data.push_back(GlobalArg(result_name, op.dtype, Extents::scalar()));
    return make_kernel(
        domain(), fmt::format("{} = fold_elements({}, map_element({}))", result_name, element_iname, join(arguments)),
        {.kernel_data = data,
         .name = map.name(),
         .preambles = {preamble_for(preamble, join(std::vector{op.neutral, op.reduce, map.code()}, "\n"))},
         .functions = {c_function("map_element", op.dtype, parameters, without_subscripts(map)),
                       c_function("combine_elements", op.dtype, {{"a", op.dtype}, {"b", op.dtype}}, op.reduce),
                       c_function("neutral_element", op.dtype, {}, op.neutral)},
         .reductions = {{"fold_elements", "a", "b", "combine_elements(a, b)", "neutral_element()", true}}});
  }

  DType dtype_;
  Snippet snippet_;
  std::optional<Map> first_pass_;
  std::optional<Kernel> kernel_;
  std::string key_;
};

}  // namespace arrays

namespace {

using runtime::on_behalf_of;

std::string required(const Text& code, std::string_view role) {
  if (c_tokens::split_tokens(code.view()).empty()) throw error({}, "the {} is empty", role);
  return code.str();
}

std::vector<runtime::CParameter> parameters_in(const Text& list, const std::vector<DType>& types) {
  return list ? runtime::parse_c_parameters(list.span(), types) : std::vector<runtime::CParameter>();
}

}  // namespace

ElementwiseKernel::ElementwiseKernel(const Text& parameters, const Text& operation, const SnippetOptions& options,
                                     const CallSite& call)
    : map_(on_behalf_of(call, [&] {
        arrays::Snippet snippet(options.name.empty() ? "elementwise" : options.name,
                                parameters_in(parameters, options.types), required(operation, "operation"));
        return std::make_shared<const arrays::Map>(std::move(snippet), options.preamble);
      })) {}

void ElementwiseKernel::operator()(const std::vector<ArgumentValue>& arguments, const Caller& caller) const {
  on_behalf_of(caller, [&] { map_->run(map_->snippet().prepare(arguments)); });
}

ReductionKernel::ReductionKernel(DType dtype, const Text& neutral, const Text& reduce, const Text& map,
                                 const Text& parameters, const SnippetOptions& options, const CallSite& call)
    : fold_(on_behalf_of(call, [&] {
        if (!dtype) throw error({}, "a reduction needs the dtype of its result");
        if (dtype.is_real() && dtype.size() == 2) throw error({}, "C text cannot compute with half precision");
        std::vector<DType> types = options.types;
        types.push_back(dtype);
        const arrays::Fold::Operator op{dtype, required(neutral, "neutral element"), required(reduce, "reduction")};
        return std::make_shared<const arrays::Fold>(op, options.name.empty() ? "reduction" : options.name,
                                                    parameters_in(parameters, types), required(map, "map"),
                                                    options.preamble);
      })) {}

Array ReductionKernel::operator()(const std::vector<ArgumentValue>& arguments, const Caller& caller) const {
  return on_behalf_of(caller, [&] { return fold_->run(arguments); });
}

}  // namespace loopwright
