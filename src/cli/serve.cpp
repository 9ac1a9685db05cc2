#include "adaptd/cli/command.hpp"

std::unique_ptr<adaptd::cli::Command> adaptd::cli::serve_command() { return nullptr; }
