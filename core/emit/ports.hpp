// The inputs and outputs that the steps reach through a struct: those of the State, and those of a
// model that has too many to hand from function to function.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// The place of an input or an output in a holder. A pair of the state shares one.
struct Slot {
  size_t holder;
  /// If the port's name has a number, its entry in the holder's array `layers`.
  std::optional<size_t> layer;
  std::string field;
  /// Null if it is only an output.
  const Value* input;
  Type type;
  /// Of a member of the state: its shape before the first call.
  std::vector<Dim> start{};
  /// The empty shape that a branch gives in its place where it stays as it is, or nothing.
  std::string unchanged{};
  /// Whether it is small and alone, and so is simply replaced once all steps have succeeded.
  bool is_set_last = false;

  /// After the holder's name: `layers[3].key`.
  std::string path() const;
};

struct Holder {
  bool is_state;
  /// The length of its array.
  size_t layers = 0;

  const char* type() const { return is_state ? "State" : "Ports"; }
  const char* name() const { return is_state ? "state" : "ports"; }
};

class Ports {
 public:
  /// Refuses a pair that cannot be a member of the state.
  explicit Ports(const Model& model);
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;

  const std::vector<Holder>& holders() const { return holders_; }
  const std::deque<Slot>& slots() const { return slots_; }
  /// Null for a plain parameter or result.
  const Slot* of_input(const Value& input) const;
  const Slot* of_output(size_t position) const;
  bool is_state(const Slot* slot) const {
    return slot != nullptr && holders_[slot->holder].is_state;
  }
  /// Whether an input's dims are compared with the others' only in the one body that reads it.
  bool is_checked_in_body(const Value& input) const { return model_.only_reader.contains(&input); }
  /// Whether a call that fails may have changed a part of the state.
  bool may_be_interrupted() const;
  bool has_state() const { return !holders_.empty() && holders_.front().is_state; }
  /// Whether `forward` only fills a struct, calls the function with the steps, and empties it.
  bool has_adapter() const { return !holders_.empty() && !holders_.back().is_state; }

 private:
  struct Member;

  void describe_state();
  void add_holder(bool is_state, const std::vector<Member>& members);

  const Model& model_;
  std::vector<Holder> holders_;
  std::deque<Slot> slots_;
  std::map<const Value*, const Slot*> inputs_;
  std::map<size_t, const Slot*> outputs_;
};

/// Gives a name to each dim of the inputs that has none, for variables and comments.
void name_input_dims(Model& model);

}  // namespace onnxconv::core
