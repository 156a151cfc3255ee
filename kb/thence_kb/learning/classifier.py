"""What trees, rules and networks have in common when they label a table's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from thence.errors import Reason, error
from thence_kb.learning import progress
from thence_kb.learning.features import MISSING_LABELS, Cells, Feature, encode, find_columns
from thence_kb.networks.model import Floats
from thence_kb.tables import Batch, Table

_EXAMPLES = 3


class Predictions(NamedTuple):
    classes: Cells  # an index into the target's labels, for each row
    probabilities: Floats  # shape (rows, labels)


class Classifier(Protocol):
    @property
    def features(self) -> Sequence[Feature]: ...

    @property
    def target(self) -> Feature: ...

    def predict(self, columns: Sequence[Cells], rows: int) -> Predictions:
        """`columns` has the cells of each feature."""


@dataclass(slots=True)
class Scoring:
    """A classifier applied to a table, whose columns it finds by name.

    A label that the classifier never saw counts as missing, and so does a whole column that is absent.
    """

    classifier: Classifier
    table: Table
    missing: Sequence[str] = ()
    _absent: list[str] = field(default_factory=list)
    _unseen: dict[str, list[str]] = field(default_factory=dict)

    def other_columns(self) -> list[int]:
        """Where the columns are that the classifier does not use."""
        used = set(self.table.find([feature.name for feature in self.classifier.features]))
        return [at for at, name in enumerate(self.table.columns) if name and at not in used]

    def batches(self, also: Sequence[int] = ()) -> Iterator[tuple[Batch, Predictions]]:
        """Each batch ends with the columns in `also`."""
        features = self.classifier.features
        places = find_columns(self.table, features, self.table.find([self.classifier.target.name]))
        self._absent = [feature.name for feature, at in zip(features, places, strict=True) if at < 0]
        missing = MISSING_LABELS.union(self.missing)
        for batch in self.table.batches([*(at for at in places if at >= 0), *also] or [0], keep_blank=True):
            found = iter(batch.columns)
            columns = []
            for feature, at in zip(features, places, strict=True):
                unseen: list[str] = []
                if at < 0:
                    columns.append(feature.all_missing(len(batch)))
                else:
                    columns.append(encode(feature, batch, next(found), missing, unseen))
                if unseen:
                    self._unseen.setdefault(feature.name, unseen[:_EXAMPLES])
            predictions = self.classifier.predict(columns, len(batch))
            if predictions.classes.min() < 0:
                place = batch.position(int(predictions.classes.argmin()))
                raise error(Reason.INVALID_MODEL, "no rule fits this row; was one retracted?", place)
            progress.report("classifying", int(batch.lines[-1]))
            yield batch, predictions

    def warnings(self) -> list[str]:
        """Whole once the batches have been gone through."""
        return [
            *(f"the table has no column {name!r}, so it counts as missing" for name in self._absent),
            *(
                f"column {name!r} has labels never seen in training, which count as missing: "
                + ", ".join(map(repr, labels))
                for name, labels in self._unseen.items()
            ),
        ]
