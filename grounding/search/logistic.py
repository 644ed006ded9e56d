"""Logistic regression on rows of features that include a constant."""

import numpy as np


def fit(features: np.ndarray, truths: np.ndarray, importance: np.ndarray | None = None) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression  # Slow to import, and a search never needs it.

    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    return model.fit(features, truths, importance).coef_[0].astype(np.float32)


def probability(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(features @ weights / 2)
