#include "adaptd/cli/command.hpp"

std::unique_ptr<adaptd::cli::Command> adaptd::cli::check_command() { return nullptr; }
