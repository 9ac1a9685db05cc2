#include "adaptd/estimate/structure_space.hpp"

#include <algorithm>

namespace adaptd {

Structure empty_structure(const SearchSpace& space) {
  return {.inputs = std::vector<InputLags>(space.inputs), .nc = space.nc, .offset = space.offset};
}

bool within(const Structure& structure, const SearchSpace& space, const SearchLimits& limits) {
  return std::ssize(structure.inputs) == space.inputs && structure.nc == space.nc &&
         structure.offset == space.offset && structure.size() <= limits.coefficients &&
         structure.longest_lag() <= std::max(limits.longest_lag(), space.nc);
}

}  // namespace adaptd
