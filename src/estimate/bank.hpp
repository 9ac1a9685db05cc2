#pragma once

#include "adaptd/estimate/estimator.hpp"

namespace adaptd {

/// The self-tuning method, `auto`.
std::unique_ptr<Estimator> make_bank(const EstimatorSetup& setup);

}  // namespace adaptd
