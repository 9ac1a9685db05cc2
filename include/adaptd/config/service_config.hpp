// The settings of what runs beside the workers: checkpoints, MQTT, publishing and scheduling.
#pragma once

#include <string>
#include <vector>

#include "adaptd/base/value.hpp"

namespace adaptd {

struct StateConfig {
  std::string path;  ///< empty: the default place; "none": keep no state
  Nanoseconds every = 10 * one_second;

  bool operator==(const StateConfig&) const = default;
};

struct RealtimeConfig {
  int priority = 0;  ///< of the workers under SCHED_FIFO; 0: ordinary scheduling
  std::vector<int> cpus;
  bool lock_memory = false;

  bool operator==(const RealtimeConfig&) const = default;
};

struct MqttConfig {
  std::string broker;

  bool operator==(const MqttConfig&) const = default;
};

struct PublishConfig {
  std::string to;
  std::string channels = "*";
  Nanoseconds every = one_second;

  bool operator==(const PublishConfig&) const = default;
};

}  // namespace adaptd
