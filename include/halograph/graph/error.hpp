#pragma once

#include <stdexcept>

namespace halograph {

/// The base of every exception that the library throws. The message is one line.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A bad argument, option or input file. Nothing was changed.
class InvalidArgument : public Error {
public:
  using Error::Error;
};

/// The device had too little free memory. The context remains usable.
class OutOfMemory : public Error {
public:
  using Error::Error;
};

/// A wait outlasted `ContextOptions::timeout`. The context is dead: later calls throw, and
/// destructors neither wait nor free what unfinished work may still touch.
class Timeout : public Error {
public:
  using Error::Error;
};

} // namespace halograph
