// Counts how often a test program goes to the heap.
#pragma once

#include <atomic>

extern std::atomic<int> allocations;
