#include "adaptd/cli/command.hpp"

std::unique_ptr<adaptd::cli::Command> adaptd::cli::ctl_command() { return nullptr; }
