#pragma once

#include <stdexcept>

namespace lyre {

/// A failure that is not the fault of the input, such as a full disk. The command exits with 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad usage, config or data. The message reads "FILE:LINE: cause" where there is a file and a line.
/// The command exits with 2.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace lyre
