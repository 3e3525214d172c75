"""The chat completions protocol, and the ways in which providers differ on it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from countboard.limits import MAX_COUNT, MAX_REPLY_CHARACTERS
from worker.endpoints.errors import ServiceError, Transient, exception_for, read_error
from worker.endpoints.redaction import Redactor

Parameters = Mapping[str, float]

_NEUTRAL = ("repetition_penalty", "top_p")
_OUT_OF_TOKENS = ("length", "max_tokens", "model_length")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_TOO_MANY_TOKENS = re.compile(r"too large|context|exceed|at most|less than|maximum|range", re.I)


@dataclass(frozen=True, slots=True, kw_only=True)
class Completion:
    text: str
    cut_off: bool
    details: Mapping[str, Any]
    model: str | None
    """The name that the server gives to what answered."""


def greedy_parameters(max_tokens: int) -> Parameters:
    # vLLM fills in what is left out from the model's own defaults, and a penalty changes greedy replies.
    return {"max_tokens": max_tokens, "temperature": 0, "top_p": 1, "repetition_penalty": 1.0}


def adapt(parameters: Parameters, error: ServiceError) -> Parameters | None:
    """The parameters to try after a rejection, or None when they are not its cause."""
    text = f"{error.labels} {error.message}"
    named = set(re.findall(r"\w+", text.lower()))
    names_budget = bool(named & {"max_tokens", "max_completion_tokens"})
    # The newer field is never tried unasked: Ollama ignores it, which would lift the budget.
    if "max_tokens" in parameters and names_budget and not _TOO_MANY_TOKENS.search(text):
        return {"max_completion_tokens": parameters["max_tokens"], **_without(parameters, "max_tokens")}
    for name in (*_NEUTRAL, "temperature"):
        if name in parameters and name in named:
            return _without(parameters, name)
    # A strict server may reject a field that it does not know without naming it.
    plainer = _without(parameters, *_NEUTRAL)
    return plainer if plainer != parameters else None


def _without(parameters: Parameters, *names: str) -> Parameters:
    return {name: value for name, value in parameters.items() if name not in names}


def request(model: str, prompt: str, image_url: str, parameters: Parameters) -> dict[str, Any]:
    content = [{"type": "image_url", "image_url": {"url": image_url}}, {"type": "text", "text": prompt}]
    return {"model": model, "messages": [{"role": "user", "content": content}], "stream": False, **parameters}


def read_completion(body: Any, seconds: float, redactor: Redactor) -> Completion:
    """Read a successful response. Anything short of a finished reply is a service error."""
    choices = _field(body, "choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    if error := _field(choice, "error"):
        raise exception_for(read_error(200, {"error": error}, redactor), {})
    finish = str(_field(choice, "finish_reason") or "").lower()
    if finish in _BROKEN_OFF:
        raise Transient(f"the reply broke off with finish_reason {finish}")
    message = _field(choice, "message")
    # `reasoning` and `reasoning_content` are left unread: a number in them is no answer.
    text, refusal = _text(_field(message, "content"), "text"), _refusal(message)
    if text is None and not refusal and not finish:
        raise Transient("its response is not a chat completion; check base_url")
    details = {"seconds": round(seconds, 3), **_token_use(_field(body, "usage"))}
    if refusal or finish.startswith(("content_filter", "refusal")):
        details["refused"] = True
    model = _field(body, "model")
    return Completion(
        text=redactor.reply((text or refusal or "")[:MAX_REPLY_CHARACTERS])[:MAX_REPLY_CHARACTERS],
        cut_off=finish in _OUT_OF_TOKENS,
        details=details,
        model=redactor.message(model, 200) if isinstance(model, str) else None,
    )


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _text(content: Any, kind: str) -> str | None:
    """Content as one string, keeping only the parts of this kind: others hold thinking."""
    if content is None or isinstance(content, str):
        return content
    if not isinstance(content, list):
        raise Transient("its reply is neither text nor a list of parts")
    kinds = (kind, f"output_{kind}", None)
    parts = (_field(part, kind) for part in content if _field(part, "type") in kinds)
    return "".join(part for part in parts if isinstance(part, str))


def _refusal(message: Any) -> str | None:
    content, refusal = _field(message, "content"), _field(message, "refusal")
    if isinstance(refusal, str):
        return refusal
    return _text(content, "refusal") if isinstance(content, list) else None


def _token_use(usage: Any) -> dict[str, int]:
    counts = {
        "input_tokens": _field(usage, "prompt_tokens"),
        "output_tokens": _field(usage, "completion_tokens"),
        "reasoning_tokens": _field(_field(usage, "completion_tokens_details"), "reasoning_tokens"),
    }
    return {name: count for name, count in counts.items() if type(count) is int and 0 <= count <= MAX_COUNT}
