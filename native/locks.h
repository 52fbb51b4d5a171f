// Open-file-description locks: they exclude other threads as well as other processes, and end when their holder does.
#pragma once

#include <chrono>

#include "descriptor.h"

using Patience = std::chrono::duration<double, std::milli>;

class Lock {
 public:
  explicit Lock(Descriptor file) : file(std::move(file)) {}
  Lock(Lock&&) = default;
  ~Lock();

  // Both give false if the lock is busy, or promised to a waiter.
  bool takeNow();
  bool takeWithin(Patience patience);

  Descriptor file;
};
