"""Plots in the manner of scikit-learn's displays. They import matplotlib only when they draw."""

from .calibration import CalibrationDisplay
from .confusion import ConfusionDisplay
from .probability import ProbabilityDisplay

__all__ = ["CalibrationDisplay", "ConfusionDisplay", "ProbabilityDisplay"]
