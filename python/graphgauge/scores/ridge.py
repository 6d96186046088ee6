"""The default classifier of the classifier score: quick, non-linear and calibrated.

Ridge regression has leave-one-out predictions in closed form, for every penalty at once. They
choose the penalty of a linear model and of a Gaussian-kernel one, and then train the logistic step
that blends the two into a probability, so no training graph is spent on validation.
"""

from __future__ import annotations

import numpy as np

from graphgauge._base.types import Bools, Floats

#: The most training rows that serve as centres of the kernel.
_CENTRES = 384
#: The penalties tried, as multiples of the largest eigenvalue of the features' scatter matrix.
_PENALTIES = np.logspace(-7, 1, 17)
#: Predictions of ±1 are cut off here: far from the training rows, confidence has no grounds.
_REACH = 1.5
#: The precision of a weak normal prior on the logistic weights.
_PRIOR = 0.02


class CalibratedRidge:
    """Takes standardised rows in random order within each of two equal classes."""

    #: Each training row's probability of class 1, as predicted from the other rows.
    left_out: Floats

    def fit(self, rows: Floats, classes: Bools) -> CalibratedRidge:
        # A rare column has huge standard scores, which would decide every distance.
        rows = np.arcsinh(rows)
        self._centres = np.unique(rows[:: -(-len(rows) // _CENTRES)], axis=0)
        self._width = 2 * rows.var(axis=0).sum()
        # Whitening makes the ridge penalty that of the kernel's own norm (Nyström's method).
        values, vectors = _spectrum(self._kernel(self._centres))
        self._whitening = vectors / np.sqrt(values)
        signs = np.where(classes, 1.0, -1.0)
        fits = [_ridge(features, signs) for features in self._features(rows)]
        self._models = [model for model, _ in fits]
        margins = _with_constant([left_out for _, left_out in fits])
        self._blend = _logistic(margins, classes)
        self.left_out = _sigmoid(margins @ self._blend)
        return self

    def predict_proba(self, rows: Floats) -> Floats:
        features = self._features(np.arcsinh(rows))
        margins = [(f - mean) @ weights for f, (mean, weights) in zip(features, self._models)]
        second = _sigmoid(np.clip(_with_constant(margins), -_REACH, _REACH) @ self._blend)
        return np.column_stack([1 - second, second])

    def _features(self, rows: Floats) -> list[Floats]:
        return [rows, self._kernel(rows) @ self._whitening]

    def _kernel(self, rows: Floats) -> Floats:
        lengths = np.sum(rows**2, axis=1)[:, None] + np.sum(self._centres**2, axis=1)
        return np.exp(np.minimum(2 * rows @ self._centres.T - lengths, 0) / self._width)  # type: ignore[no-any-return]


def _with_constant(margins: list[Floats]) -> Floats:
    return np.column_stack([*margins, np.ones(len(margins[0]))])


def _spectrum(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenpairs of a positive semi-definite matrix, without those lost in rounding."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-10 * values[-1]
    return values[kept], vectors[:, kept]


def _ridge(features: Floats, signs: Floats) -> tuple[tuple[Floats, Floats], Floats]:
    """The mean and the weights at the best penalty, and the leave-one-out predictions there."""
    mean = features.mean(axis=0)
    centred = features - mean
    if len(centred) < centred.shape[1]:
        values, left = _spectrum(centred @ centred.T)
    else:
        values, right = _spectrum(centred.T @ centred)
        left = centred @ (right / np.sqrt(values))
    shrinkage = values[:, None] / (values[:, None] + _PENALTIES * values.max(initial=0))
    projection = left.T @ signs
    fitted = left @ (shrinkage * projection[:, None])
    leverage = left**2 @ shrinkage + 1 / len(signs)
    errors = (signs[:, None] - fitted) / (1 - leverage)
    left_out = np.clip(signs[:, None] - errors, -_REACH, _REACH)
    best = np.argmin(np.sum((signs[:, None] - np.clip(left_out, -1, 1)) ** 2, axis=0))
    weights = centred.T @ (left @ (shrinkage[:, best] * projection / values))
    return (mean, weights), left_out[:, best]


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _logistic(margins: Floats, classes: Bools) -> Floats:
    """Logistic weights, on Platt's softened targets so that they are finite for separable classes.

    Only the constant's may be negative: leaving a row out tilts a model against that row's class,
    which is nothing to learn.
    """
    from scipy.optimize import minimize

    doubt = 1 / (len(classes) / 2 + 2)
    targets = np.where(classes, 1 - doubt, doubt)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = margins @ weights
        value = np.sum(np.logaddexp(0, logits) - targets * logits) + _PRIOR * weights @ weights / 2
        return float(value), margins.T @ (_sigmoid(logits) - targets) + _PRIOR * weights

    bounds = [*[(0, None)] * (margins.shape[1] - 1), (None, None)]
    fit = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds)
    return np.asarray(fit.x)
