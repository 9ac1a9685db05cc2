#include "adaptd/offline/identify_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "adaptd/config/text.hpp"
#include "adaptd/report/json.hpp"

namespace adaptd {
namespace {

/// A JSON string is a YAML string too, whatever it holds.
std::string quoted(const std::string& text) { return to_text(Json(text)); }

std::string model_yaml(const Structure& structure) {
  std::vector<int> orders;
  std::vector<int> delays;
  for (const auto& [nb, nk] : structure.inputs) {
    orders.push_back(nb);
    delays.push_back(nk);
  }
  std::string text = fmt::format("{{na: {}", structure.na);
  if (!orders.empty()) {
    text += fmt::format(", nb: [{}], nk: [{}]", fmt::join(orders, ", "), fmt::join(delays, ", "));
  }
  if (structure.nc > 0) text += fmt::format(", nc: {}", structure.nc);
  return text + (structure.offset ? "}" : ", offset: false}");
}

/// The share of the output's deviation that a model explains.
double fit_of(double relative_error) { return 1 - relative_error; }

std::string percent(double share) {
  return known(share) ? fmt::format("{:.1f} %", 100 * share) : "none";
}

std::string time_text(double samples, const TimeScale& scale) {
  return fmt::format("{:.4g} {}", samples * scale.sample, scale.unit);
}

std::string line(std::string_view label, const std::string& text) {
  return fmt::format("  {:<16}{}\n", label, text);
}

std::string structures_text(const Identification& found) {
  std::string text = "\nStructures\n" + line("probability", fmt::format("{:<12}model", "noise"));
  for (const auto& [structure, probability, noise] : found.structures) {
    text += line(percent(probability), fmt::format("{:<12.4g}{}", noise, model_yaml(structure)));
  }
  return text;
}

std::string pid_text(const PidAdvice& pid, const TimeScale& scale) {
  return line("PID", fmt::format("gain {:.4g}, reset {}, rate {}", pid.gain,
                                 time_text(pid.reset, scale), time_text(pid.rate, scale))) +
         line("its margins",
              fmt::format("gain {:.1f}, phase {:.0f} degrees", pid.gain_margin, pid.phase_margin));
}

std::string input_text(const Identification& found, int input) {
  const TimeScale scale = time_scale(found.spec);
  std::string text = fmt::format("\nInput {}\n", excerpt(found.spec.signals.inputs[input]));
  if (found.fit.model.structure.inputs[input].nb == 0) return text + "  no effect found\n";

  const Gain& gain = found.fit.gains[input];
  const Dynamics& seen = found.dynamics[input];
  std::string value = known(gain.value) ? fmt::format("{:.5g}", gain.value) : "none";
  if (known(gain.stddev)) value += fmt::format(" +- {:.2g}", gain.stddev);
  text += line("gain", value + (gain.determined ? "" : " (not determined)"));
  std::vector<std::string> lags;
  for (const double lag : seen.time_constants) lags.push_back(time_text(lag, scale));
  text += line("time constants", lags.empty() ? "none: the response does not settle at a new level"
                                              : fmt::format("{}", fmt::join(lags, ", ")));
  text += line("dead time", time_text(seen.dead_time, scale));
  return found.pid[input] ? text + pid_text(*found.pid[input], scale) : text;
}

std::string fit_text(const Identification& found) {
  std::string text = "\nFit\n";
  text += line("one step", fmt::format("{} (rmse {:.4g}, rpe {:.4g})", percent(fit_of(found.rpe)),
                                       found.rmse, found.rpe));
  text += line("free run", found.free_run_rpe < 1 ? percent(fit_of(found.free_run_rpe))
                                                  : "no better than the mean");
  text += line("noise", fmt::format("{:.4g}", found.fit.last.noise));
  text += line("coverage", percent(found.coverage));
  text += line("outliers", std::to_string(found.outliers));
  const Whiteness& test = found.whiteness;
  if (!known(test.p_value)) return text;
  return text + line("residuals",
                     fmt::format("{} (Ljung-Box over {} lags, p = {:.2g})",
                                 test.coloured() ? "not white" : "white", test.lags, test.p_value));
}

std::string coefficients_text(const Identification& found) {
  const Snapshot& fit = found.fit;
  std::string text = "\nCoefficients\n";
  for (std::size_t i = 0;
       const auto& name : coefficient_names(fit.model.structure, found.spec.signals)) {
    std::string value = fmt::format("{:.7g}", fit.model.coefficients[i]);
    if (i < fit.stddev.size() && known(fit.stddev[i]))
      value += fmt::format(" +- {:.2g}", fit.stddev[i]);
    text += line(fmt::format("coef_{} ", excerpt(name)), value);
    ++i;
  }
  return text;
}

Json structures_json(const Identification& found) {
  Json json = Json::array();
  for (const auto& [structure, probability, noise] : found.structures) {
    Json& entry = json.emplace_back(structure_json(structure));
    entry["probability"] = probability;
    entry["noise"] = noise;
  }
  return json;
}

}  // namespace

std::string configuration_block(const Identification& found, const std::string& name) {
  const ChannelSpec& spec = found.spec;
  Structure used = found.fit.model.structure;
  std::vector<std::string> inputs;
  for (std::size_t input = 0; input < used.inputs.size(); ++input) {
    if (used.inputs[input].nb > 0) inputs.push_back(quoted(spec.signals.inputs[input]));
  }
  std::erase_if(used.inputs, [](InputLags lags) { return lags.nb == 0; });

  std::string text =
      fmt::format("channels:\n  - name: {}\n    output: {}\n    inputs: [{}]\n", quoted(name),
                  quoted(spec.signals.output), fmt::join(inputs, ", "));
  if (spec.period > 0) text += fmt::format("    period: {}\n", format_duration(spec.period));
  if (spec.decimate > 1) text += fmt::format("    decimate: {}\n", spec.decimate);
  text += fmt::format("    model: {}\n", model_yaml(used));
  if (spec.estimator.method != EstimatorSpec{}.method) {
    text += fmt::format("    estimator: {{method: {}}}\n", spec.estimator.method);
  }
  return text;
}

std::string identification_text(const Identification& found, const std::string& name) {
  std::string text = fmt::format("{} from {} rows", excerpt(found.spec.signals.output), found.rows);
  if (found.spec.decimate > 1) text += fmt::format(", in means of {} samples", found.spec.decimate);
  text += "\n";
  if (!found.structures.empty()) text += structures_text(found);
  for (int input = 0; input < std::ssize(found.dynamics); ++input) text += input_text(found, input);
  text += fit_text(found) + coefficients_text(found);
  if (!found.notes.empty()) text += fmt::format("\nNotes\n  {}\n", fmt::join(found.notes, "\n  "));
  return text + "\nConfiguration\n\n" + configuration_block(found, name);
}

std::string identification_json(const Identification& found, const std::string& name) {
  const Snapshot& fit = found.fit;
  const SignalNames& names = found.spec.signals;
  const TimeScale scale = time_scale(found.spec);
  Json json;
  json["rows"] = found.rows;
  json["rmse"] = found.rmse;
  json["rpe"] = found.rpe;
  json["coverage"] = found.coverage;
  json["noise"] = fit.last.noise;
  json["coefficients"] = by_coefficient(fit.model.coefficients, fit.model.structure, names);
  json["stddev"] = by_coefficient(fit.stddev, fit.model.structure, names);
  json["structure"] = structure_json(fit.model.structure);
  json["decimate"] = found.spec.decimate;
  json["structures"] = structures_json(found);
  json.update(process_json(fit.model, fit.gains, names, scale));
  Json& advice = json["pid"] = Json::object();
  for (std::size_t input = 0; const auto& pid : found.pid) {
    advice[names.inputs[input++]] = pid ? pid_json(*pid, scale) : Json();
  }
  json["fit"]["one_step"] = fit_of(found.rpe);
  json["fit"]["free_run"] = fit_of(found.free_run_rpe);
  json["whiteness"]["lags"] = found.whiteness.lags;
  json["whiteness"]["statistic"] = found.whiteness.statistic;
  json["whiteness"]["p_value"] = found.whiteness.p_value;
  json["outliers"] = found.outliers;
  json["bounded"] = found.bounded;
  json["notes"] = found.notes;
  json["configuration"] = configuration_block(found, name);
  return to_text(json, 2) + "\n";
}

}  // namespace adaptd
