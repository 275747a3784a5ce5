#pragma once

/// Marks what the shared library offers. All else in it is hidden.
#define LYRE_EXPORT __attribute__((visibility("default")))
