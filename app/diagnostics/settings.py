"""What a submitter may ask for under `backend.intervention`."""

from pydantic import BaseModel


class Intervention(BaseModel):
    kind: str
