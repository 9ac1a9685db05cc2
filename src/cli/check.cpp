#include <fmt/core.h>

#include "adaptd/cli/command.hpp"
#include "adaptd/config/load.hpp"

namespace adaptd::cli {
namespace {

class Check : public Command {
 public:
  std::vector<Flag> flags() override {
    return {{"file", &path_, "FILE", "The configuration to check", true}};
  }

  void run() override {
    const Config config = load_complete_config(path_);
    fmt::print("{} is valid: {} listener(s), {} channel rule(s)\n", path_,
               config.network.listeners.size(), config.channels.size());
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace adaptd::cli
