"""What every job's trained model can do: be saved as one file, and be loaded again."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Self

from shaftwright.errors import InputError
from shaftwright.files.atomic import write_atomically
from shaftwright.learning.arrays import NOT_STORED, Arrays, to_arrays
from shaftwright.learning.methods import missing_torch
from shaftwright.learning.model_file import ModelCard, model_bytes, read_model


@dataclass(frozen=True, eq=False)
class TrainedModel(ABC):
    """A job's model is a dataclass that adds its fields, `job`, `train` and `restore`."""

    job: ClassVar[str]
    card: Annotated[ModelCard, NOT_STORED]

    @classmethod
    @abstractmethod
    def restore(cls, card: ModelCard, arrays: Arrays) -> Self:
        """The model whose file holds this card and these arrays."""

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Open a saved model. Loading runs no code from the file.

        Parameters
        ----------
        path
            The file that `save` or a `train` command wrote.

        Returns
        -------
        The model. A file that is damaged, or is another job's model, raises `InputError`.

        Examples
        --------
        >>> import numpy as np
        >>> np.savetxt("run.csv", np.sin(np.arange(2000) / 5))
        >>> sw.ForecastModel.train(sw.read_recording("run.csv", 1000)).save("run.model")
        >>> sw.ForecastModel.load("run.model").card.method
        'auto'
        """
        card, arrays = read_model(path, cls.job)
        name = Path(path).name
        try:
            return cls.restore(card, arrays)
        except ModuleNotFoundError:
            if message := missing_torch(f"{name}: this model"):
                raise InputError(message) from None
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{name}: this release cannot use the model. Upgrade, or train it again."
            ) from error

    def save(self, path: Path | str) -> None:
        """Write the model as one file, which appears whole or not at all.

        Parameters
        ----------
        path
            Where to write. A file that is there is replaced.

        Examples
        --------
        >>> import numpy as np
        >>> np.savetxt("run.csv", np.sin(np.arange(2000) / 5))
        >>> sw.ForecastModel.train(sw.read_recording("run.csv", 1000)).save("run.model")
        """
        write_atomically(Path(path), self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        return model_bytes(self.card, to_arrays(self))
