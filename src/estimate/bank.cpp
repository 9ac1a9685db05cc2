#include "bank.hpp"

#include "gaussian_filter.hpp"

std::unique_ptr<adaptd::Estimator> adaptd::make_bank(const EstimatorSetup& setup) {
  return make_exponential(setup);
}
