// Turns each sample of a controlled channel into the next move.
#pragma once

#include <span>

#include "adaptd/control/control_state.hpp"
#include "adaptd/estimate/estimator.hpp"

namespace adaptd {

/// One sample, in order: duplicates and late samples never get here.
struct Observation {
  double output = absent;
  double setpoint = absent;
  /// Any may be absent. The manipulated one is the readback, in force up to this sample.
  std::span<const double> inputs;
  bool track = false;
  bool frozen = false;    ///< the operator has stopped all learning
  std::int64_t lost = 0;  ///< samples that went missing just before this one
};

struct ControllerSetup {
  const ControlSpec& spec;
  const ModelSpec& model;
  int inputs;
  int manipulated;
  int decimate;  ///< samples to one step of the model
};

/// A value: it can be copied. `step` neither allocates nor throws.
class Controller {
 public:
  explicit Controller(const ControllerSetup& setup) : mode_(setup.spec.mode) {}

  Decision step(const Observation& /*observation*/) { return {}; }

  void set_mode(ControlMode mode) { mode_ = mode; }
  ControlMode mode() const { return mode_; }
  /// Forgets the model.
  void reset() {}
  ControlState state(Detail /*detail*/) const { return {}; }

  /// Holds what was learnt and no setting, so that it loads into a controller with other limits.
  /// The channel keeps the mode.
  void serialize(Archive& /*archive*/) {}

 private:
  ControlMode mode_;
};

}  // namespace adaptd
