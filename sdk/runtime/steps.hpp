// How an error knows its node, although no step of the source names one.
//
// Every step hands the context to its kernel, and that is counted. A table beside the source lists
// the steps in the same order, and is read only when one fails.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// A row of that table.
struct StepRow {
  /// The nodes of the file that it computes.
  const char* nodes = "";
  /// For each axis of the model, the digit of the step's axis that it is. Empty if they agree.
  const char* axes = "";
  /// How often it hands on the context.
  int uses = 1;
  /// If not 0, the row is no step but a body of an If or a loop, which has the next `body` rows.
  size_t body = 0;
};

#if defined(ONNXCONV_BARE)

/// A bare system has no room for the table, so nothing is counted.
class StepContext {
 public:
  struct Body {
    ~Body() {}  // NOLINT(modernize-use-equals-default): a variable of this type counts as used
  };

  StepContext(Context& context, std::string_view, std::span<const StepRow>) : context_(context) {}
  operator Context&() { return context_; }
  Context* operator->() { return &context_; }
  void step() {}
  Context& context() { return context_; }
  Body enter_body(int) { return {}; }

 private:
  Context& context_;
};

#else

/// The context as generated code holds it during one call.
class StepContext final : detail::Locator {
  struct Position {
    const Position* outer = nullptr;
    /// Which of the bodies that follow the outer position this lies in.
    int body = 0;
    int uses = 0;
  };

 public:
  /// While it lives, the count is that of one pass through a body.
  class Body {
   public:
    Body(StepContext& steps, int number) : steps_(steps), outer_(steps.here_) {
      steps.here_ = {&outer_, number, 0};
    }
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;
    ~Body() { steps_.here_ = outer_; }

   private:
    StepContext& steps_;
    Position outer_;
  };

  StepContext(Context& context, std::string_view model, std::span<const StepRow> table)
      : context_(context), model_(model), table_(table), before_(detail::exchange_locator(this)) {
    context.begin_call();
  }
  StepContext(const StepContext&) = delete;
  StepContext& operator=(const StepContext&) = delete;
  ~StepContext() { detail::exchange_locator(before_); }

  /// These three count.
  operator Context&() { return *operator->(); }
  Context* operator->() {
    step();
    return &context_;
  }
  void step() { ++here_.uses; }

  /// This does not, for code that may run any number of times.
  Context& context() { return context_; }

  /// Starts the body with this number, counted from 0 among those that follow the last step.
  Body enter_body(int number) { return {*this, number}; }

 private:
  // The row that a position has reached, and the rows after it.
  struct Found {
    StepRow step;
    std::span<const StepRow> rest;
  };

  Found find(const Position& position) const {
    Found found{{}, table_};
    if (position.outer != nullptr) {
      found = find(*position.outer);
      for (int skipped = 0; skipped < position.body && !found.rest.empty(); ++skipped) {
        found.rest = found.rest.subspan(1 + found.rest.front().body);
      }
      // Only a source that was edited disagrees with its table.
      if (found.rest.empty()) return {};
      found = {found.rest.front(), found.rest.subspan(1, found.rest.front().body)};
    }
    for (int left = position.uses; left > 0 && !found.rest.empty();) {
      const StepRow& row = found.rest.front();
      found = {row, found.rest.subspan(1 + row.body)};
      if (row.body == 0) left -= row.uses;
    }
    return found;
  }

  Place place() const override {
    const StepRow step = find(here_).step;
    return {model_, step.nodes, step.axes};
  }

  Context& context_;
  std::string_view model_;
  std::span<const StepRow> table_;
  const Locator* before_;
  Position here_;
};

#endif

}  // namespace onnxconv
