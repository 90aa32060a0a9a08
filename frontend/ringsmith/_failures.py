"""The chunks of rows that fail to decrypt, gathered into one error."""

from .errors import DecryptionError

# The message stays short, and `rows` has them all.
_MOST_NAMED = 8


class Failures:
    def __init__(self) -> None:
        self.spans: list[range] = []
        self._cause = ""

    def add(self, rows: range, error: DecryptionError) -> None:
        self._cause = self._cause or str(error)
        if self.spans and self.spans[-1].stop == rows.start:
            rows = range(self.spans.pop().start, rows.stop)
        self.spans.append(rows)

    def error(self) -> DecryptionError:
        """It gives the cause of the first."""
        named = ", ".join(f"{span.start} to {span[-1]}" for span in self.spans[:_MOST_NAMED])
        more = " and others" if len(self.spans) > _MOST_NAMED else ""
        error = DecryptionError(f"in the chunks of rows {named}{more}: {self._cause}")
        error.rows = [row for span in self.spans for row in span]
        return error
