//! MMD estimators, their variance, and resampling.
