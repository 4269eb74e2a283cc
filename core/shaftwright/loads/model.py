from shaftwright.loads.methods import LoadModel
from shaftwright.loads.predictions import ExpectedStrain, Prediction, Validation

__all__ = ["ExpectedStrain", "LoadModel", "Prediction", "Validation"]
