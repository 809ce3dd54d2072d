#include "loopwright/transforms/catalog.hpp"

#include "catalog_lists.hpp"

namespace loopwright::transforms {

const script::Catalog& catalog() {
  static const script::Catalog all = [] {
    script::Catalog result;
    result.add("Loops", loop_functions());
    result.add("Data", data_functions());
    result.add("Statements and whole programs", program_functions());
    result.add("Calls", call_functions());
    return result;
  }();
  return all;
}

}  // namespace loopwright::transforms
