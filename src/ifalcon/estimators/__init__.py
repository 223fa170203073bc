"""scikit-learn estimators over the episodic memory and the ART network."""

from ifalcon.errors import needs_extra

with needs_extra("tables"):
    from ifalcon.estimators.art import FusionART, FuzzyART
    from ifalcon.estimators.episodic import EpisodicClassifier, EpisodicRegressor

__all__ = ["EpisodicClassifier", "EpisodicRegressor", "FusionART", "FuzzyART"]
