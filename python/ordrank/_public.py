"""The public names of the package."""

from . import _learners, metrics
from ._built_in import Explanation
from ._inference import Summary
from ._learners import *
from ._loading import load
from ._notes import OrdrankWarning
from ._plots import CalibrationDisplay, ConfusionDisplay, ProbabilityDisplay
from ._questions import decode, questions
from ._reduction import Reduction

__all__ = ["Explanation", "OrdrankWarning", "Reduction", "Summary", "decode", "load", "metrics", "questions"]
__all__ += ["CalibrationDisplay", "ConfusionDisplay", "ProbabilityDisplay"]
__all__ += _learners.__all__
