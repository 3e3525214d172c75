"""Which runs may be cited as a result. Other tools' files have no place to say that a score is partial."""

from app.problems import Conflict
from app.runs.tables import Run, Status


def objection(run: Run) -> str | None:
    """Why a run's score is not the model's result on its track. None when it is."""
    if run.status != Status.SUCCEEDED:
        return f"This run's status is {run.status}."
    if run.limit is not None:
        return "This run is a trial: it was submitted with a limit."
    if run.control:
        return f"This run is a control ({run.control})."
    if run.held:
        return "This run waits for an admin's approval."
    if run.unranked_reason:
        return f"This run was taken off the leaderboard: {run.unranked_reason.rstrip('.')}."
    return None


def require_result(run: Run) -> None:
    if reason := objection(run):
        raise Conflict(f"{reason} Only a complete, ordinary run is exported as a result.")


def evidence_label(run: Run) -> str:
    """What must be said beside a score wherever it is shown without its board."""
    return f"{run.evidence}, other prompt" if "prompt" in run.backend else run.evidence
