"""What a user may say about how a table is to be read."""

from dataclasses import dataclass

from causal_dag.errors import require_choice

_CHOICES = {"missing": ("drop", "zero"), "decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd")}


@dataclass(frozen=True)
class ReadOptions:
    """Each is a flag of `estimate`. None means "work it out"."""

    time: str | None = None  # A column, or "none" to take rows as independent.
    unit: str | None = None
    missing: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    control: str | None = None  # The label of the treatment's control arm.
    treated: str | None = None  # The one arm to compare with it. None: each.
    drop_mixed: bool = False

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if (value := getattr(self, option)) is not None:
                require_choice(f"--{option.replace('_', '-')}", value, choices)
