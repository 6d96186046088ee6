//! Distances, kernels and the tile engine that evaluates them.
