// Follows an operand of attention back, and its result on, through steps that only move elements.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "onnxconv/plugin.hpp"
#include "order.hpp"

/// A value that holds the elements of an operand or of the result.
struct Place {
  onnxconv::sdk::Value value;
  Order order;
  /// Its heads: fewer than the operand's before they were repeated.
  int64_t heads = 1;
  /// What the elements are multiplied by on the way.
  double scale = 1;
  /// Which third of the value is meant, if not the whole of it.
  std::optional<int64_t> part = {};
  /// How many passes over the elements lie between here and attention.
  int passes = 0;
};

/// A node that multiplies or divides by a known number.
struct Scaling {
  onnxconv::sdk::Value input;
  double factor;
};
std::optional<Scaling> as_scaling(onnxconv::sdk::Node node);

/// `start`, and then the places from which its elements come, nearest first.
std::vector<Place> trace_back(const Place& start);

/// `start`, and then the places to which its elements go while nothing else uses them.
std::vector<Place> trace_on(const Place& start);
