#include "loopwright/script/describe.hpp"

namespace loopwright::script::detail {

Describer::Describer(const char* name, const char* summary, std::vector<std::string> types, bool takes_kernel)
    : function_{.name = name, .summary = summary, .takes_kernel = takes_kernel}, types_(std::move(types)) {
  if (takes_kernel) add(Positional{"kernel", "the kernel to work on"});
}

void Describer::add(const Positional& part) {
  add(Parameter{Parameter::Kind::argument, part.name, part.meaning, types_.at(next_type_++), part.fallback});
}

void Describer::add(const Kwargs& part) {
  is_keyword_only_ = true;
  add(Parameter{Parameter::Kind::kwargs, part.name, part.meaning, types_.at(next_type_++)});
}

void Describer::add(KeywordOnly /*part*/) { is_keyword_only_ = true; }

void Describer::add(const Ignored& part) {
  add(Parameter{Parameter::Kind::ignored, part.name, part.meaning, "any", Value()});
}

void Describer::add(const Alias& part) { function_.aliases.emplace_back(part.name); }

void Describer::add(const Example& part) { function_.example = part; }

void Describer::add(Parameter parameter) {
  parameter.is_keyword_only = is_keyword_only_;
  function_.parameters.push_back(std::move(parameter));
}

Function Describer::finish(Value (*invoke)(BoundCall&), bool returns_kernel) {
  function_.invoke = invoke;
  function_.returns_kernel = returns_kernel;
  return std::move(function_);
}

}  // namespace loopwright::script::detail
