// The option parser of all the benchmark programs. It is CLI11, whose header is too slow to compile in each of them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "shape.hpp"

namespace bench {

/// Options and operands take effect in the order in which they were typed.
class CommandLine {
 public:
  using Take = std::function<void(const std::string&)>;

  /// The help has `description` above the options, and `notes` below them.
  CommandLine(const char* program, const char* description, const char* notes);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  void operands(const char* name, const char* help, const Take& take);
  void option(const char* name, const char* value_name, const char* help, const Take& take);
  void flag(const char* name, const char* help, bool& target, bool value = true);

  template <class Target>
  void positive(const char* name, const char* help, Target& target) {
    option(name, "N", help, [name, &target](const std::string& word) { target = parse_positive(word, name); });
  }

  template <class Value, class Target>
  void choice(const char* name, const char* help, Target& target,
              const std::vector<std::pair<std::string, Value>>& choices) {
    std::vector<std::string> words;
    for (const auto& each : choices) words.push_back(each.first);
    one_of(name, help, words, [&target, choices](const std::string& word) {
      for (const auto& [known, value] : choices) {
        if (known == word) target = value;
      }
    });
  }

  /// False if it has printed the help instead. Throws std::invalid_argument.
  [[nodiscard]] bool parse(int argc, const char* const* argv);

 private:
  void one_of(const char* name, const char* help, const std::vector<std::string>& words, const Take& take);

  struct Parser;
  std::unique_ptr<Parser> parser_;
};

/// 0 if `run` returns true, 2 if it throws std::invalid_argument, and otherwise 1. An exception's text is printed.
int exit_status(const char* program, const std::function<bool()>& run);

}  // namespace bench
