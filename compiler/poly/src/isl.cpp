#include "isl.hpp"

#include <isl/ilp.h>

#include "conjunction.hpp"
#include "isl_question.hpp"

namespace loopwright::poly::isl {

bool is_empty(const Conjunction& constraints) {
  return holds(isl_basic_set_is_empty(own(Question({}, symbols_of(constraints)).convert(constraints)).get()));
}

std::optional<Point> any_point(const Conjunction& constraints) {
  const Symbols names = symbols_of(constraints);
  const Owned<isl_point> sample = own(isl_basic_set_sample_point(Question({}, names).convert(constraints)));
  if (holds(isl_point_is_void(sample.get()))) return std::nullopt;
  Point point;
  for (int at = 0; const Symbol name : names) {
    point[name] = integer_of(isl_point_get_coordinate_val(sample.get(), isl_dim_set, at++));
  }
  return point;
}

Set project_out(const Conjunction& constraints, const Symbols& names) {
  Symbols order = without(symbols_of(constraints), names);
  const auto kept = static_cast<unsigned>(order.size());
  append(order, names);
  const Question question({}, order);
  return question.read(isl_set_from_basic_set(isl_basic_set_project_out(question.convert(constraints), isl_dim_set,
                                                                        kept, static_cast<unsigned>(names.size()))));
}

Set coalesce(const Set& set) {
  const Question question({}, set.symbols());
  return question.read(isl_set_coalesce(isl_set_compute_divs(question.convert(set))));
}

Set last_in(const Set& set, const Symbols& order) {
  const Question question(without(set.symbols(), order), order);
  return question.read(isl_set_lexmax(question.convert(set)));
}

Interval range_of(const Set& set, Symbol name) {
  Symbols order{name};
  add_each_unique(order, set.symbols());
  const Owned<isl_set> converted = own(Question({}, order).convert(set));
  const auto limit = [](isl_val* given) -> std::optional<std::int64_t> {
    Owned<isl_val> value = own(given);
    if (!holds(isl_val_is_int(value.get()))) return std::nullopt;
    return integer_of(value.release());
  };
  return {limit(isl_set_dim_min_val(isl_set_copy(converted.get()), 0)),
          limit(isl_set_dim_max_val(isl_set_copy(converted.get()), 0))};
}

std::vector<Affine> maxima_of(const Set& set, Symbol name) {
  const Question question(without(set.symbols(), {name}), {name});
  Owned<isl_set> converted = own(question.convert(set));
  if (!holds(isl_set_dim_has_upper_bound(converted.get(), isl_dim_set, 0))) return {};
  const Owned<isl_pw_aff> greatest = own(isl_set_dim_max(converted.release(), 0));
  isl_aff_list* collected = isl_aff_list_alloc(question.context(), 1);
  const auto collect = [](isl_set* region, isl_aff* formula, void* list) {
    isl_set_free(region);
    *static_cast<isl_aff_list**>(list) = isl_aff_list_add(*static_cast<isl_aff_list**>(list), formula);
    return isl_stat_ok;
  };
  isl_pw_aff_foreach_piece(greatest.get(), collect, static_cast<void*>(&collected));
  const Owned<isl_aff_list> list = own(collected);
  std::vector<Affine> formulas;
  for (int at = 0; at < isl_aff_list_size(list.get()); ++at) {
    add_unique(formulas, question.read(isl_aff_list_get_at(list.get(), at)));
  }
  return formulas;
}

}  // namespace loopwright::poly::isl
