#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <map>
#include <stdexcept>

namespace bench {

struct CommandLine::Parser : CLI::App {
  using CLI::App::App;

  CLI::Option* add(const char* name, const char* help, const Take& take) {
    CLI::Option* const option = add_option(name, CLI::callback_t{}, help)->take_all();
    takers[option] = take;
    return option;
  }

  /// CLI11's own callbacks would run in the order of their declaration, and the order of a table's rows would be lost.
  void hand_over_values() const {
    std::map<const CLI::Option*, std::size_t> taken;
    for (const CLI::Option* option : parse_order()) {
      if (takers.contains(option)) takers.at(option)(option->results().at(taken[option]++));
    }
  }

  std::map<const CLI::Option*, Take> takers;
};

CommandLine::CommandLine(const char* program, const char* description, const char* notes)
    : parser_(std::make_unique<Parser>(description, program)) {
  parser_->footer(notes);
}

CommandLine::~CommandLine() = default;

void CommandLine::operands(const char* name, const char* help, const Take& take) {
  parser_->add(name, help, take)->expected(0, -1)->allow_extra_args();
}

void CommandLine::option(const char* name, const char* value_name, const char* help, const Take& take) {
  parser_->add(name, help, take)->type_name(value_name);
}

void CommandLine::flag(const char* name, const char* help, bool& target, bool value) {
  parser_->add_flag_callback(
      name, [&target, value] { target = value; }, help);
}

void CommandLine::one_of(const char* name, const char* help, const std::vector<std::string>& words, const Take& take) {
  parser_->add(name, help, take)->type_name("WORD")->check(CLI::IsMember(words));
}

bool CommandLine::parse(int argc, const char* const* argv) try {
  parser_->parse(argc, argv);
  parser_->hand_over_values();
  return true;
} catch (const CLI::CallForHelp&) {
  std::fputs(parser_->help().c_str(), stdout);
  return false;
} catch (const CLI::ParseError& error) {
  throw std::invalid_argument(error.what());
}

int exit_status(const char* program, const std::function<bool()>& run) try {
  return run() ? 0 : 1;
} catch (const std::invalid_argument& error) {
  std::fprintf(stderr, "%s: %s\nTry '%s --help'.\n", program, error.what(), program);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", program, error.what());
  return 1;
}

}  // namespace bench
