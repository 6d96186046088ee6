//! Exact structural tests: isomorphism, planarity and block models.
