"""Decoding a request and checking it against botocore's service model, in one pass."""

from functools import cache
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import botocore.session
import msgspec
from botocore.model import ServiceModel

from turkseq.market.errors import Refusal
from turkseq.market.state import Json

_INT32 = 2**31
_YEAR_9000 = 221_845_392_000  # clients cannot parse a date much later


@cache
def service_model() -> ServiceModel:
    return botocore.session.get_session().get_service_model("mturk")


def read_request(operation: str, body: bytes) -> Json:
    try:
        request: Json = _decoder(operation).decode(body or b"{}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = str(error).replace("$.", "")
        raise Refusal(
            "ParameterValidationError", f"The {operation} request is not valid: {cause}."
        ) from error
    return request


@cache
def _decoder(operation: str) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(_python_type(service_model().operation_model(operation).input_shape))


def _python_type(shape: Any) -> Any:
    limits = shape.metadata
    # These forms are built at run time, where a type checker cannot follow.
    optional: Any = NotRequired
    annotated: Any = Annotated
    literal: Any = Literal
    record: Any = TypedDict
    sequence: Any = list
    match shape.type_name:
        case "structure":
            members = {name: _python_type(member) for name, member in shape.members.items()}
            required = shape.required_members
            return record(shape.name, {k: v if k in required else optional[v] for k, v in members.items()})
        case "list":
            return sequence[_python_type(shape.member)]
        case "string" if "enum" in limits:
            return literal[tuple(limits["enum"])]
        case "string":
            # Python's $ would let a final newline through.
            pattern = limits["pattern"].replace("$", r"\Z") if "pattern" in limits else None
            return annotated[
                str, msgspec.Meta(min_length=limits.get("min"), max_length=limits.get("max"), pattern=pattern)
            ]
        case "integer" | "long":
            return annotated[
                int, msgspec.Meta(ge=limits.get("min", -_INT32), le=limits.get("max", _INT32 - 1))
            ]
        case "timestamp":
            return annotated[float, msgspec.Meta(le=_YEAR_9000)]
        case _:
            return bool
