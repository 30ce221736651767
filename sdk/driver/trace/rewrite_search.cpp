// Turning off one rewrite also stops the later ones that need its result, so a cure proves nothing.
// But every change must keep the results. The search therefore disables all rewrites from some
// change on, and bisects for the first change after which the values are wrong.
#include "sdk/driver/trace/rewrite_search.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>

#include "core/convert.hpp"
#include "core/error.hpp"
#include "core/identifiers.hpp"
#include "core/ir/printer.hpp"
#include "onnxconv/sdk/stages.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver {
namespace {

using core::RewriteLimit;

// A firing that outlasts its conversion.
struct Change {
  const core::Rewrite* rewrite;
  std::string node;

  std::string name() const { return rewrite->functions.name; }
};

class Search {
 public:
  Search(Subject subject, const Names& values, Trials& trials)
      : subject_(std::move(subject)), trials_(trials) {
    subject_.options.to = values;
  }

  Culprit find() {
    const std::vector<Change> all = changes_within({});
    if (all.empty()) return {};
    RewriteLimit right{.changes = 0};
    RewriteLimit wrong{.changes = all.size()};
    for (std::vector<size_t> cuts = cuts_in(all); !cuts.empty();) {
      const auto middle = cuts.begin() + std::ssize(cuts) / 2;
      RewriteLimit limit{.changes = *middle};
      std::optional<bool> failed = fails(limited(limit));
      if (!failed) {
        // A layer may have no code until its weights are packed.
        limit.spared_stage = sdk::stage::pack;
        failed = fails(limited(limit));
      }
      if (!failed) {
        cuts.erase(middle);
      } else if (*failed) {
        wrong = limit;
        cuts.erase(middle, cuts.end());
      } else {
        right = limit;
        cuts.erase(cuts.begin(), middle + 1);
      }
    }
    return report(changes_between(right, wrong));
  }

 private:
  // Where one rewrite's changes end and another's begin.
  static std::vector<size_t> cuts_in(const std::vector<Change>& changes) {
    std::vector<size_t> cuts;
    for (size_t i = 1; i < changes.size(); ++i) {
      if (changes[i].name() != changes[i - 1].name()) cuts.push_back(i);
    }
    return cuts;
  }

  Subject limited(RewriteLimit limit) const {
    Subject result = subject_;
    result.options.rewrite_limit = limit;
    return result;
  }

  std::vector<Change> changes_within(RewriteLimit limit) const {
    const Progress progress("tracing");
    core::Conversion conversion(subject_.file, limited(limit).options, trials_.settings().registry);
    conversion.generate();
    std::vector<Change> changes;
    for (const core::Firing& firing : conversion.firings()) {
      changes.push_back({firing.rewrite, core::describe(*firing.node)});
    }
    return changes;
  }

  // What the wrong conversion does besides. A spared rewrite that fires no more often is cleared.
  std::vector<Change> changes_between(RewriteLimit right, RewriteLimit wrong) const {
    std::vector<Change> changes = changes_within(wrong);
    for (const Change& cleared : changes_within(right)) {
      const auto same = std::ranges::find(changes, cleared.rewrite, &Change::rewrite);
      if (same != changes.end()) changes.erase(same);
    }
    return changes;
  }

  // Nothing if there is no program to run.
  std::optional<bool> fails(const Subject& subject) {
    try {
      return trials_.run(subject, subject.options.to).failed();
    } catch (const core::ModelError&) {
      return std::nullopt;
    }
  }

  Culprit report(const std::vector<Change>& suspects) {
    Culprit culprit;
    Names described;
    for (const Change& change : suspects) {
      if (std::ranges::count(culprit.rewrites, change.name()) > 0) continue;
      culprit.rewrites.push_back(change.name());
      described.push_back(core::describe(*change.rewrite));
    }
    if (suspects.empty()) return culprit;
    const std::string& first = culprit.rewrites[0];
    const bool fired_again = std::ranges::count(suspects, first, &Change::name) > 1;
    culprit.message =
        fmt::format("\nThe value goes wrong with the rewrite {}, on {}{}.", described[0],
                    suspects[0].node, fired_again ? " or a later one" : "");
    if (described.size() > 1) {
      culprit.message += fmt::format(
          " Its result does not convert without {}, which may be at "
          "fault instead.",
          fmt::join(std::span(described).subspan(1), " and "));
    }
    culprit.message += "\n" + try_without(first);
    return culprit;
  }

  std::string try_without(const std::string& name) {
    Subject without = subject_;
    without.options.disabled_rewrites.push_back(name);
    const std::optional<bool> failed = fails(without);
    return fmt::format(
        "With --disable-rewrite {} {}.", core::is_identifier(name) ? name : core::quote(name),
        !failed   ? "the model does not convert"
        : *failed ? "the value is still wrong: verify with that to find the next fault"
                  : "the value is right");
  }

  Subject subject_;
  Trials& trials_;
};

}  // namespace

Culprit find_faulty_rewrite(Subject subject, const Names& values, Trials& trials) {
  return Search(std::move(subject), values, trials).find();
}

}  // namespace onnxconv::driver
