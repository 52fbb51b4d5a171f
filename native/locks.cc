// Byte 1 is the lock. Byte 0 is a turnstile that a waiter holds until it has byte 1, so a holder that lets go and
// comes straight back finds its way barred.
#include "locks.h"

#include <thread>

#ifndef F_OFD_SETLK
#error "Forewrit needs open-file-description locks: Linux 3.15, or a current macOS SDK."
#endif

namespace {

struct Range {
  off_t start, length;
};

constexpr Range TURNSTILE{0, 1}, HELD{1, 1}, BOTH{0, 2};
// Only whoever is next needs to be prompt. The rest would take the processor from the holder.
constexpr std::chrono::microseconds NEXT_POLLS_EVERY{50}, REST_POLL_EVERY{500};

int setLock(int fd, short type, Range range) {
  struct flock request = {};
  request.l_type = type;
  request.l_whence = SEEK_SET;
  request.l_start = range.start;
  request.l_len = range.length;
  return uninterrupted([&] { return fcntl(fd, F_OFD_SETLK, &request); });
}

bool take(int fd, Range range) {
  if (setLock(fd, F_WRLCK, range) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  throw Failure{errno, "fcntl"};
}

void leaveTurnstile(int fd) { checked(setLock(fd, F_UNLCK, TURNSTILE), "fcntl"); }

}  // namespace

// Closing is not enough: a child between fork and exec shares the description, and would keep the lock alive.
Lock::~Lock() {
  if (file >= 0) setLock(file, F_UNLCK, BOTH);
}

bool Lock::takeNow() {
  if (!take(file, BOTH)) return false;
  leaveTurnstile(file);
  return true;
}

// Polls, because a blocking fcntl has no deadline and would strand a thread of the pool.
bool Lock::takeWithin(Patience patience) {
  const auto started = std::chrono::steady_clock::now();
  for (const auto& [range, interval] : {std::pair{TURNSTILE, REST_POLL_EVERY}, std::pair{HELD, NEXT_POLLS_EVERY}}) {
    while (!take(file, range)) {
      if (std::chrono::steady_clock::now() - started >= patience) return false;
      std::this_thread::sleep_for(interval);
    }
  }
  leaveTurnstile(file);
  return true;
}
