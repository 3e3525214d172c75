"""What every statistical result has in common."""

from pydantic import BaseModel, ConfigDict

Interval = tuple[float, float]


class Result(BaseModel):
    """Results are stored as JSON, which has no NaN or infinity: an undefined value is None."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
