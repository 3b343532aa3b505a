#pragma once

#include <stdexcept>

namespace lanewise {

/// The base of everything that Lanewise throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument has the wrong shape or value.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read, understood or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The job needs more memory than its device has free.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The device asked for is absent, or it failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace lanewise
