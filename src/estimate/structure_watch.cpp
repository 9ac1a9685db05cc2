#include "adaptd/estimate/structure_watch.hpp"

namespace adaptd {

StructureWatch::StructureWatch(const SearchSpace& space) : space_(space) {}

int StructureWatch::window() const { return 512; }

int StructureWatch::capacity() const { return initial().size(); }

Structure StructureWatch::initial() const {
  const InputLags lags{.nb = space_.inputs <= 8 ? 2 : 1, .nk = space_.output_lags ? 1 : 0};
  return {.na = space_.output_lags && space_.inputs < 60 ? 2 : 0,
          .inputs = std::vector(space_.inputs, lags),
          .nc = space_.nc,
          .offset = space_.offset};
}

const Structure* StructureWatch::advance(const History&, const Structure&) { return nullptr; }

int StructureWatch::suggested_decimation() const { return 1; }

void StructureWatch::restart() {}

void StructureWatch::serialize(Archive&) {}

}  // namespace adaptd
