// The JavaScript face of files.h and locks.h. hosts/node/native.ts documents each function.
#include <napi.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <system_error>

#include "files.h"
#include "locks.h"

namespace {

constexpr double MAX_SAFE_INTEGER = 9007199254740991;

// One for each thread, so that a worker which ends lets go of its locks.
using HeldLocks = std::map<int, Lock>;

const char* codeOf(int number) {
#define NAMED(code) \
  case code:        \
    return #code;
  switch (number) {
    NAMED(EACCES) NAMED(EAGAIN) NAMED(EBADF) NAMED(EBUSY) NAMED(EDQUOT) NAMED(EEXIST) NAMED(EFBIG) NAMED(EINTR)
    NAMED(EIO) NAMED(EISDIR) NAMED(ELOOP) NAMED(EMFILE) NAMED(ENAMETOOLONG) NAMED(ENFILE) NAMED(ENODEV)
    NAMED(ENOENT) NAMED(ENOLCK) NAMED(ENOMEM) NAMED(ENOSPC) NAMED(ENOTDIR) NAMED(ENOTSUP) NAMED(ENOTTY) NAMED(ENXIO)
    NAMED(EINVAL) NAMED(EPERM) NAMED(EROFS) NAMED(ESPIPE) NAMED(ESTALE) NAMED(ETAIL)
  }
#undef NAMED
  return "UNKNOWN";
}

Napi::Error toError(Napi::Env env, Failure failure, const std::string& path) {
  const std::string code = codeOf(failure.number);
  const std::string reason =
      failure.number == ETAIL ? "the file has another size" : std::generic_category().message(failure.number);
  auto error = Napi::Error::New(env, code + ": " + reason + ", " + failure.syscall + " '" + path + "'");
  error.Set("code", code);
  error.Set("syscall", failure.syscall);
  error.Set("path", path);
  return error;
}

std::string toPath(Napi::Value value) {
  std::string path = value.As<Napi::String>();
  if (path.find('\0') != std::string::npos) throw Napi::TypeError::New(value.Env(), "a path cannot contain NUL");
  return path;
}

// Infinity is allowed, and means as much as there can be.
int64_t toCount(Napi::Value value) {
  const double number = value.As<Napi::Number>();
  if (number < 0 || number != std::floor(number)) {
    throw Napi::RangeError::New(value.Env(), "expected a whole number that is not negative");
  }
  return std::min(number, MAX_SAFE_INTEGER);
}

// A copy, since the caller may change or detach its array while another thread writes.
Bytes toBytes(Napi::Value value) {
  if (!value.IsTypedArray() || value.As<Napi::TypedArray>().TypedArrayType() != napi_uint8_array) {
    throw Napi::TypeError::New(value.Env(), "expected a Uint8Array");
  }
  const auto array = value.As<Napi::Uint8Array>();
  return Bytes(array.Data(), array.Data() + array.ElementLength());
}

Napi::Value toValue(Napi::Env env, bool flag) { return Napi::Boolean::New(env, flag); }

Napi::Value toValue(Napi::Env env, const Bytes& bytes) {
  auto array = Napi::Uint8Array::New(env, bytes.size());
  std::copy(bytes.begin(), bytes.end(), array.Data());
  return array;
}

Napi::Value toValue(Napi::Env env, std::optional<Lock> lock) {
  const int fd = lock ? int(lock->file) : -1;
  if (lock) env.GetInstanceData<HeldLocks>()->emplace(fd, std::move(*lock));
  return Napi::Number::New(env, fd);
}

// One trip to the thread pool, which settles a promise with what `work(path)` gives or throws.
template <typename Work>
class Trip : public Napi::AsyncWorker {
 public:
  Trip(Napi::Env env, std::string path, Work work)
      : AsyncWorker(env, "forewrit"), deferred(env), path(std::move(path)), work(std::move(work)) {}

  const Napi::Promise::Deferred deferred;

 private:
  void Execute() override {
    try {
      result.emplace(work(path));
    } catch (const Failure& caught) {
      failure = caught;
    }
  }

  void OnOK() override {
    if (result) deferred.Resolve(toValue(Env(), std::move(*result)));
    else OnError(toError(Env(), failure, path));
  }

  void OnError(const Napi::Error& error) override { deferred.Reject(error.Value()); }

  const std::string path;
  const Work work;
  std::optional<std::invoke_result_t<Work, std::string>> result;
  Failure failure{};
};

template <typename Work>
Napi::Value offLoop(const Napi::CallbackInfo& info, Work work) {
  auto* trip = new Trip<Work>(info.Env(), toPath(info[0]), std::move(work));
  trip->Queue();
  return trip->deferred.Promise();
}

template <typename Work>
Napi::Value onLoop(const Napi::CallbackInfo& info, Work work) {
  const std::string path = toPath(info[0]);
  try {
    return work(path);
  } catch (const Failure& failure) {
    throw toError(info.Env(), failure, path);
  }
}

Lock openLock(const std::string& path) { return Lock(Descriptor::open(path, O_RDWR | O_CREAT, 0600)); }

Napi::Value Read(const Napi::CallbackInfo& info) {
  const off_t offset = toCount(info[1]);
  const size_t maxLength = toCount(info[2]);
  return onLoop(info, [&](const std::string& path) -> Napi::Value {
    const Descriptor file(Descriptor::tryOpen(path, O_RDONLY));
    if (file < 0 && errno == ENOENT) return info.Env().Null();
    checked<int>(file, "open");
    const size_t length = std::min(maxLength, lengthFrom(file, offset));
    auto buffer = Napi::ArrayBuffer::New(info.Env(), length);
    const size_t count = readInto(file, offset, static_cast<uint8_t*>(buffer.Data()), length);
    return Napi::Uint8Array::New(info.Env(), count, buffer, 0);
  });
}

Napi::Value Append(const Napi::CallbackInfo& info) {
  return offLoop(info, [directory = toPath(info[1]), offset = toCount(info[2]), bytes = toBytes(info[3])](
                           const std::string& path) { return append(path, directory, offset, bytes); });
}

Napi::Value Overwrite(const Napi::CallbackInfo& info) {
  const bool compare = !info[3].IsNull();
  return offLoop(info, [offset = toCount(info[1]), bytes = toBytes(info[2]), compare,
                        expected = compare ? toBytes(info[3]) : Bytes()](const std::string& path) {
    return overwrite(path, offset, bytes, compare ? &expected : nullptr);
  });
}

Napi::Value Publish(const Napi::CallbackInfo& info) {
  const auto given = info[1].As<Napi::Array>();
  std::vector<NewFile> files;
  for (uint32_t index = 0; index < given.Length(); index++) {
    const auto file = given.Get(index).As<Napi::Object>();
    files.push_back({toPath(file.Get("draft")), toPath(file.Get("path")), toBytes(file.Get("bytes"))});
  }
  return offLoop(info, [files = std::move(files), mode = toCount(info[2])](const std::string& directory) {
    return publish(directory, files, mode);
  });
}

Napi::Value TryLock(const Napi::CallbackInfo& info) {
  return onLoop(info, [&](const std::string& path) {
    Lock lock = openLock(path);
    return toValue(info.Env(), lock.takeNow() ? std::optional(std::move(lock)) : std::nullopt);
  });
}

Napi::Value LockWithin(const Napi::CallbackInfo& info) {
  const Patience patience(info[1].As<Napi::Number>().DoubleValue());
  if (!std::isfinite(patience.count())) throw Napi::RangeError::New(info.Env(), "expected a finite wait");
  return offLoop(info, [patience](const std::string& path) {
    Lock lock = openLock(path);
    return lock.takeWithin(patience) ? std::optional(std::move(lock)) : std::nullopt;
  });
}

void Unlock(const Napi::CallbackInfo& info) {
  if (info.Env().GetInstanceData<HeldLocks>()->erase(info[0].As<Napi::Number>().Int32Value()) == 0) {
    throw Napi::RangeError::New(info.Env(), "this thread holds no such lock");
  }
}

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  env.SetInstanceData(new HeldLocks());
  exports["read"] = Napi::Function::New<Read>(env);
  exports["append"] = Napi::Function::New<Append>(env);
  exports["overwrite"] = Napi::Function::New<Overwrite>(env);
  exports["publish"] = Napi::Function::New<Publish>(env);
  exports["tryLock"] = Napi::Function::New<TryLock>(env);
  exports["lockWithin"] = Napi::Function::New<LockWithin>(env);
  exports["unlock"] = Napi::Function::New<Unlock>(env);
  return exports;
}

}  // namespace

NODE_API_MODULE(forewrit, Init)
