// How the axes of attention lie in a tensor's memory, whatever shape the tensor has. A reshape
// leaves this order as it is, and a transpose permutes it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "onnxconv/internal/reshaping.hpp"
#include "onnxconv/plugin.hpp"

/// `part` tells the query, the key and the value apart in a projection that holds all three.
enum class Role : uint8_t { batch, heads, length, size, part };

/// An axis, or a factor of one that a reshape has split.
struct Factor {
  Role role;
  onnxconv::sdk::Dim size;
  /// The product of the factors of the same axis that vary faster.
  onnxconv::sdk::Dim inner = 1;
};

/// Outermost first. Factors of size 1 are left out.
using Order = std::vector<Factor>;

/// The order of a tensor whose axes have these roles and sizes.
Order make_order(const std::vector<Role>& roles, const onnxconv::sdk::Dims& sizes);

/// Whether the axes are whole and follow each other as `roles` lists them.
bool follows(const Order& order, const std::vector<Role>& roles);

/// a / b, if that is certainly a whole number.
std::optional<onnxconv::sdk::Dim> exact_quotient(onnxconv::sdk::Dim a, onnxconv::sdk::Dim b);

/// The factors that make up each axis of a tensor, if its dims can be matched with them.
std::optional<std::vector<Order>> factors_by_axis(Order order, onnxconv::sdk::Value tensor);

/// The inverse of factors_by_axis.
Order flatten(const std::vector<Order>& axes);

/// The order of a Transpose's input from that of its output, and the other way round.
std::optional<Order> order_before(onnxconv::sdk::Node transpose, const Order& output);
std::optional<Order> order_after(onnxconv::sdk::Node transpose, const Order& input);
