#include "adaptd/cli/command.hpp"

std::unique_ptr<adaptd::cli::Command> adaptd::cli::identify_command() { return nullptr; }
