#include "adaptd/control/control_spec.hpp"

#include "adaptd/base/errors.hpp"

namespace adaptd {

void validate(const ControlSpec& spec) {
  if (spec.input.empty()) throw SettingError("control.input", "must name the input to move");
}

}  // namespace adaptd
