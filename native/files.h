// Durable writes. Each opens its file by path, so a file that was replaced is noticed. All block, and throw Failure.
#pragma once

#include <cstdint>
#include <vector>

#include "descriptor.h"

using Bytes = std::vector<uint8_t>;

// How many bytes the file has past `offset`.
size_t lengthFrom(int fd, off_t offset);

// Gives the count read, which is less than `length` only at the end of the file.
size_t readInto(int fd, off_t offset, uint8_t* target, size_t length);

// Gives what the file holds from `offset` on, once it and its directory are flushed.
Bytes append(const std::string& path, const std::string& directory, off_t offset, const Bytes& bytes);

struct NewFile {
  std::string draft, path;
  Bytes bytes;
};

// Creates and flushes every draft, then gives each its path in order, and flushes the directory.
bool publish(const std::string& directory, const std::vector<NewFile>& files, mode_t mode);

// False, with nothing written, if `expected` is given and the whole file differs from it.
bool overwrite(const std::string& path, off_t offset, const Bytes& bytes, const Bytes* expected);
