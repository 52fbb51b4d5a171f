// An open file, and the one way in which anything in this addon fails.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

// Not an errno: the file does not end where the caller believes it does.
constexpr int ETAIL = -1;

struct Failure {
  int number;
  const char* syscall;
};

// Repeats a call that a signal interrupted. Never for a flush.
template <typename Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

template <typename Result>
Result checked(Result result, const char* syscall) {
  if (result < 0) throw Failure{errno, syscall};
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd(std::exchange(other.fd, -1)) {}
  ~Descriptor() {
    if (fd >= 0) close(fd);
  }

  // Negative, with errno set, if it fails.
  static int tryOpen(const std::string& path, int flags, mode_t mode = 0) {
    return uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); });
  }

  static Descriptor open(const std::string& path, int flags, mode_t mode = 0) {
    return Descriptor(checked(tryOpen(path, flags, mode), "open"));
  }

  operator int() const { return fd; }

 private:
  int fd;
};
