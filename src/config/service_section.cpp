#include <sched.h>

#include "sections.hpp"

namespace adaptd::config {
namespace {

constexpr Nanoseconds one_millisecond = 1'000'000;
constexpr int max_fifo_priority = 99;

void read_state(const Setting& setting, StateConfig& state) {
  if (setting.node().kind == Node::Kind::scalar) return into(state.path)(setting);
  setting.read(
      {{"path", into(state.path)}, {"every", into_duration(state.every, one_millisecond)}});
}

void read_realtime(const Setting& setting, RealtimeConfig& realtime) {
  setting.read({{"priority", into(realtime.priority, 0, max_fifo_priority)},
                {"cpus", into(realtime.cpus, 0, CPU_SETSIZE - 1)},
                {"lock_memory", into(realtime.lock_memory)}});
}

MqttConfig read_mqtt(const Setting& setting) {
  MqttConfig mqtt;
  setting.read({{"broker", into(mqtt.broker), required}});
  return mqtt;
}

PublishConfig read_publish(const Setting& setting) {
  PublishConfig publish;
  setting.read({{"to", into(publish.to), required},
                {"channels", into(publish.channels)},
                {"every", into_duration(publish.every, one_millisecond)}});
  return publish;
}

}  // namespace

std::vector<Key> service_keys(Config& config) {
  return {{"state", [&](const Setting& setting) { read_state(setting, config.state); }},
          {"realtime", [&](const Setting& setting) { read_realtime(setting, config.realtime); }},
          {"mqtt", [&](const Setting& setting) { config.mqtt = read_mqtt(setting); }},
          {"publish", into_list(config.publish, read_publish)}};
}

}  // namespace adaptd::config
