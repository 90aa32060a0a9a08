"""Ranges and gains from samples. docs/accuracy.md says what they are worth."""

from .calibration import Calibration
from .samples import Samples, offering_samples

__all__ = ["Calibration", "Samples", "offering_samples"]
