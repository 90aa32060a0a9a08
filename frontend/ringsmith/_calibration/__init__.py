"""Ranges and gains from samples. docs/accuracy.md says what they are worth."""

from .calibration import Calibration
from .samples import Samples, offer_samples

__all__ = ["Calibration", "Samples", "offer_samples"]
