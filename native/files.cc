#include "files.h"

#include <sys/stat.h>

#include <cstdio>

#include "locks.h"

namespace {

constexpr std::chrono::seconds OVERWRITE_PATIENCE{1};

// A failed flush is final. The kernel may have marked the pages clean, so a second one could succeed and write nothing.
#ifdef __APPLE__
// Plain fsync stops at the drive's cache, so it is no fallback.
void flushData(int fd) { checked(fcntl(fd, F_FULLFSYNC), "fcntl"); }
void flushDirectory(int fd) { flushData(fd); }
#else
void flushData(int fd) { checked(fdatasync(fd), "fdatasync"); }
void flushDirectory(int fd) { checked(fsync(fd), "fsync"); }
#endif

off_t sizeOf(int fd) {
  struct stat status;
  checked(uninterrupted([&] { return fstat(fd, &status); }), "fstat");
  return status.st_size;
}

Bytes readFrom(int fd, off_t offset) {
  Bytes bytes(lengthFrom(fd, offset));
  bytes.resize(readInto(fd, offset, bytes.data(), bytes.size()));
  return bytes;
}

void writeAll(int fd, const Bytes& bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const auto count = uninterrupted([&] { return write(fd, bytes.data() + done, bytes.size() - done); });
    if (count == 0) throw Failure{EIO, "write"};
    done += checked(count, "write");
  }
}

}  // namespace

size_t lengthFrom(int fd, off_t offset) {
  const off_t size = sizeOf(fd);
  return size > offset ? size - offset : 0;
}

size_t readInto(int fd, off_t offset, uint8_t* target, size_t length) {
  size_t done = 0;
  while (done < length) {
    const auto count = uninterrupted([&] { return pread(fd, target + done, length - done, offset + done); });
    if (count == 0) break;
    done += checked(count, "pread");
  }
  return done;
}

Bytes append(const std::string& path, const std::string& directory, off_t offset, const Bytes& bytes) {
  // With O_APPEND, even a writer that ignores the lock loses no bytes to us, and shows in what is read back.
  const auto file = Descriptor::open(path, O_RDWR | O_APPEND | (offset == 0 ? O_CREAT : 0), 0644);
  if (sizeOf(file) != offset) throw Failure{ETAIL, "fstat"};
  const auto folder = Descriptor::open(directory, O_RDONLY | O_DIRECTORY);
  writeAll(file, bytes);
  flushData(file);
  flushDirectory(folder);
  return readFrom(file, offset);
}

bool publish(const std::string& directory, const std::vector<NewFile>& files, mode_t mode) {
  for (const auto& [draft, path, bytes] : files) {
    const auto file = Descriptor::open(draft, O_WRONLY | O_CREAT | O_EXCL, mode);
    writeAll(file, bytes);
    flushData(file);
  }
  for (const auto& [draft, path, bytes] : files) checked(rename(draft.c_str(), path.c_str()), "rename");
  flushDirectory(Descriptor::open(directory, O_RDONLY | O_DIRECTORY));
  return true;
}

bool overwrite(const std::string& path, off_t offset, const Bytes& bytes, const Bytes* expected) {
  Lock lock(Descriptor::open(path, O_RDWR));
  if (!lock.takeWithin(OVERWRITE_PATIENCE)) throw Failure{EBUSY, "fcntl"};
  if (expected && readFrom(lock.file, 0) != *expected) return false;
  checked(lseek(lock.file, offset, SEEK_SET), "lseek");
  writeAll(lock.file, bytes);
  flushData(lock.file);
  return true;
}
