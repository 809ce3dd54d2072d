// Errors and warnings as Python's, with the lines of Python that they blame.

#include "bindings.hpp"
#include "loopwright/runtime/warnings.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::python {
namespace {

bool is_in_package(nb::handle frame) {
  const nb::object name = frame.attr("f_globals").attr("get")("__name__");
  if (!nb::isinstance<nb::str>(name)) return false;
  const auto module = nb::cast<std::string>(name);
  // A cached property of ours is called through functools.
  return module == "functools" || module == "loopwright" || module.starts_with("loopwright.");
}

struct Frame {
  nb::object object;  ///< None if no Python code is running
  int depth = 1;      ///< as `warnings.warn` counts
};

Frame callers_frame() {
  PyFrameObject* innermost = PyEval_GetFrame();
  Frame frame{innermost != nullptr ? nb::borrow(reinterpret_cast<PyObject*>(innermost)) : nb::none()};
  for (; !frame.object.is_none() && is_in_package(frame.object); ++frame.depth) {
    frame.object = frame.object.attr("f_back");
  }
  return frame;
}

std::string to_utf8(nb::handle text) {
  const auto bytes = nb::borrow<nb::bytes>(text.attr("encode")("utf-8", "replace"));
  return {bytes.c_str(), bytes.size()};
}

/// A call site is only a file and a line, which is cheap. Its text is looked up when a message quotes it.
Span with_text(const Span& span) {
  if (!span) return span;
  const Source& source = *span.source;
  if (source.line == 0) {
    if (!source.given_at) return span;
    return {Span::of(source.name, source.text, with_text(source.given_at)).source, span.begin, span.end};
  }
  const std::string line = to_utf8(nb::module_::import_("linecache").attr("getline")(to_str(source.name), source.line));
  const std::size_t first = line.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) return span;
  const std::string before(static_cast<std::size_t>(source.line - 1), '\n');
  return Span::of(source.name, before + line).slice(before.size() + first, line.size());
}

nb::str render(Diagnostic diagnostic) {
  diagnostic.span = with_text(diagnostic.span);
  for (Diagnostic::Note& note : diagnostic.notes) note.span = with_text(note.span);
  return to_str(diagnostic.render());
}

const char* class_for(Cause cause) {
  switch (cause) {
    case Cause::wrong_type:
      return "LoopyTypeError";
    case Cause::wrong_value:
      return "LoopyValueError";
    case Cause::out_of_bounds:
      return "LoopyIndexError";
    case Cause::unknown_type:
      return "DependencyTypeInferenceFailure";
    case Cause::missing_barrier:
      return "MissingBarrierError";
    case Cause::missing_definition:
      return "MissingDefinitionError";
    case Cause::unordered_access:
      return "VariableAccessNotOrdered";
    case Cause::dependency_cycle:
      return "DependencyCycleFound";
    case Cause::mismatch:
      return "AutomaticTestFailure";
    case Cause::internal:
    case Cause::other:
      break;
  }
  return "LoopyError";
}

void raise_in_python(const Error& failure) {
  const nb::object type = from_package("diagnostic", class_for(failure.diagnostic().cause));
  const nb::object exception = type(render(failure.or_at(caller()).diagnostic()));
  exception.attr("message") = to_str(failure.diagnostic().message);
  exception.attr("help") = to_str(failure.diagnostic().help);
  PyErr_SetObject(type.ptr(), exception.ptr());
}

}  // namespace

Span caller() {
  const nb::object frame = callers_frame().object;
  if (frame.is_none()) return {};
  const std::string file = to_utf8(frame.attr("f_code").attr("co_filename"));
  return CallSite(file.c_str(), PyFrame_GetLineNumber(reinterpret_cast<PyFrameObject*>(frame.ptr())));
}

Error for_parameter(std::string_view name, const Error& failure) {
  Diagnostic diagnostic = failure.diagnostic();
  diagnostic.message = fmt::format("'{}': {}", name, diagnostic.message);
  return Error(std::move(diagnostic));
}

void warn_in_python(const Diagnostic& warning) {
  const nb::object category = from_package("diagnostic", "_warning_class")(warning.warning_name);
  nb::module_::import_("warnings").attr("warn")(render(warning), category, callers_frame().depth);
}

void bind_diagnostics(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& failure) {
      raise_in_python(failure);
    }
  });
  set_warning_handler([](const Diagnostic& warning) {
    const nb::gil_scoped_acquire acquire;
    warn_in_python(warning);
  });
  module.def(
      "refuse", [](nb::handle message, nb::handle help) { throw Error({}, to_utf8(message)).help(to_utf8(help)); },
      "message"_a, "help"_a = "", "Raises an error of the package's own, in the form that the library's have.");
}

}  // namespace loopwright::python
