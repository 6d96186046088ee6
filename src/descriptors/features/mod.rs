//! Descriptors that see labels or larger patterns.
