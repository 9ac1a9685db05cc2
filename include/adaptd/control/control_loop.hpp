// The inside of a Controller: it wires the parts together, one sample at a time.
//
//   sample -> watches -> row -> identifier -> supervisor -> probe, planner or hold -> limits
#pragma once

#include <vector>

#include "adaptd/control/controller.hpp"
#include "adaptd/control/identifier.hpp"
#include "adaptd/control/limits.hpp"
#include "adaptd/control/planner.hpp"
#include "adaptd/control/probe.hpp"
#include "adaptd/control/prompts.hpp"
#include "adaptd/control/row_builder.hpp"
#include "adaptd/control/supervisor.hpp"
#include "adaptd/control/watches.hpp"

namespace adaptd::control {

class ControlLoop {
 public:
  explicit ControlLoop(const ControllerSetup& setup);

  Decision step(const Observation& observation);

  void set_mode(ControlMode mode);
  ControlMode mode() const { return mode_; }
  void reset();
  ControlState state(Detail detail) const;
  void serialize(Archive& archive);

 private:
  void bridge(std::int64_t lost, Row sample);
  void observe(Row row);
  void take_row(Row row, const Observation& observation);
  void watch_oscillation(double error);
  Conditions conditions(const Observation& observation) const;
  void enter(Reason before);
  void probe();
  void plan();
  double weight() const;
  Decision decide() const;
  double slack() const;

  // Settings.
  ControlMode mode_;
  Limits limits_;
  double probe_amplitude_;
  double response_;
  int decimate_;
  int channel_inputs_;
  std::vector<int> inputs_;  ///< the channel's input for each path

  RowBuilder rows_;
  Prompts prompts_;
  Identifier identifier_;
  Planner planner_;
  Probe probe_;
  SensorWatch sensor_;
  ActuatorWatch actuator_;
  OscillationWatch oscillation_;
  Supervisor supervisor_;

  Decision last_;
  double setpoint_ = absent;
  double readback_ = absent;
  bool tracking_ = false;
  double target_ = absent;  ///< where the moves are heading
  double rest_ = absent;    ///< where the input would come to rest: the place to hold or probe
  double usual_input_ = absent;
  double output_at_rest_ = absent;  ///< when probing began
  bool probe_edge_ = false;
  double eased_rows_ = 0;        ///< since the planner took over
  double detuning_ = 1;          ///< a factor on the weight of moves, raised by oscillation
  double least_detuning_ = 1;    ///< what a growing oscillation has shown this model to need
  double quiet_noise_ = absent;  ///< rises only slowly, since a bad model inflates the observer's
  int growing_findings_ = 0;
  int cooling_rows_ = 0;  ///< left of the hold after an oscillation
};

}  // namespace adaptd::control
