#include "adaptd/cli/command.hpp"

std::unique_ptr<adaptd::cli::Command> adaptd::cli::replay_command() { return nullptr; }
