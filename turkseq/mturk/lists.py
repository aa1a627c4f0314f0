"""Worker lists, made of two qualifications per job, and the HIT types that invite them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from turkseq.base.audience import Audience
from turkseq.base.clock import DAY
from turkseq.base.money import format_cents
from turkseq.jobfile.spec import JobSpec, Requirements
from turkseq.mturk.description import describe, title_of
from turkseq.mturk.errors import AlreadyDone, Refused
from turkseq.mturk.gateway import Gateway
from turkseq.policy.orders import ANYONE, EXCLUDED
from turkseq.questions import Question

NO_GRANT = -1  # a worker who holds neither qualification

_LOCALE = "00000000000000000071"
_APPROVAL_RATE = "000000000000000000L0"
_NUMBER_APPROVED = "00000000000000000040"
_ADULT = "00000000000000000060"

# Workers are paid after this long even if the daemon is down.
_AUTO_APPROVAL_SECONDS = 3 * DAY


def ensure_qualification(gateway: Gateway, name: str, description: str, **properties: Any) -> str:
    """Create a qualification type, or find the one that an earlier call made."""
    try:
        reply = gateway.call(
            "create_qualification_type",
            Name=name,
            Description=description,
            QualificationTypeStatus="Active",
            **properties,
        )
        return str(reply["QualificationType"]["QualificationTypeId"])
    except AlreadyDone:
        query = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        for found in gateway.pages("list_qualification_types", "QualificationTypes", **query):
            if found["Name"] == name:  # the search is loose
                return str(found["QualificationTypeId"])
        raise Refused(f"the qualification {name!r} exists but is not listed yet") from None


def associate(gateway: Gateway, qualification: str, worker: str, value: int) -> None:
    gateway.call(
        "associate_qualification_with_worker",
        QualificationTypeId=qualification,
        WorkerId=worker,
        IntegerValue=value,
        SendNotification=False,
    )


def requirement(qualification: str, comparator: str, **values: Any) -> dict[str, Any]:
    return {
        "QualificationTypeId": qualification,
        "Comparator": comparator,
        "ActionsGuarded": "DiscoverPreviewAndAccept",
        **values,
    }


def _job_requirements(wanted: Requirements) -> list[dict[str, Any]]:
    found = []
    if wanted.locales:
        places = [
            dict(zip(("Country", "Subdivision"), code.split("-"), strict=False)) for code in wanted.locales
        ]
        found.append(requirement(_LOCALE, "In", LocaleValues=places))
    for qualification, least in (
        (_APPROVAL_RATE, wanted.min_approval_rate),
        (_NUMBER_APPROVED, wanted.min_approved),
    ):
        if least is not None:
            found.append(requirement(qualification, "GreaterThanOrEqualTo", IntegerValues=[least]))
    if wanted.adult:
        found.append(requirement(_ADULT, "EqualTo", IntegerValues=[1]))
    return found


@dataclass
class Lists:
    gateway: Gateway
    spec: JobSpec
    levels: str  # the qualification whose value is a worker's level
    exclusion: str
    quiz: str | None = None  # the qualification that passing the entry quiz grants
    types: dict[tuple[int, str | None], str] = field(default_factory=dict)  # by audience and barrier

    def type_for(self, audience: Audience, barrier: str | None = None) -> str:
        """`barrier` is a further qualification, whose holders are kept out."""
        if (audience, barrier) not in self.types:
            self.types[audience, barrier] = self.gateway.hit_type(self._properties(audience, barrier))
        return self.types[audience, barrier]

    def grant(self, worker: str, level: int, held: int | None) -> None:
        """Move a worker to `level` from what they hold, which is None when that is unknown."""
        if level == EXCLUDED:
            associate(self.gateway, self.exclusion, worker, 1)
            return
        associate(self.gateway, self.levels, worker, level)
        if held in (EXCLUDED, None):
            with suppress(Refused):  # it was never granted, or is revoked already
                self.gateway.call(
                    "disassociate_qualification_from_worker",
                    QualificationTypeId=self.exclusion,
                    WorkerId=worker,
                )

    def grants(self) -> dict[str, int]:
        """Each worker's level as the marketplace has it."""
        return self._holders(self.levels) | dict.fromkeys(self._holders(self.exclusion), EXCLUDED)

    def _holders(self, qualification: str) -> dict[str, int]:
        rows = self.gateway.pages(
            "list_workers_with_qualification_type",
            "Qualifications",
            QualificationTypeId=qualification,
            Status="Granted",
        )
        return {row["WorkerId"]: row.get("IntegerValue", ANYONE) for row in rows}

    def _properties(self, audience: Audience, barrier: str | None) -> dict[str, Any]:
        requirements = [
            requirement(self.exclusion, "DoesNotExist"),
            *_job_requirements(self.spec.requirements),
        ]
        if self.quiz:  # the HITs stay listed, since that is how a worker finds the quiz
            requirements.append(requirement(self.quiz, "Exists", ActionsGuarded="PreviewAndAccept"))
        if barrier:
            requirements.append(requirement(barrier, "DoesNotExist"))
        if audience == Audience.NEWCOMERS:
            requirements.append(requirement(self.levels, "DoesNotExist"))
        elif audience > Audience.ANYONE:
            requirements.append(requirement(self.levels, "GreaterThanOrEqualTo", IntegerValues=[audience]))
        return {
            "Title": _listing_text(title_of(self.spec.questions), 128),
            "Description": _listing_text(_summary(describe(self.spec, {}).questions), 2000),
            "Keywords": "label, classify, categorize",
            "Reward": format_cents(self.spec.reward),
            "AssignmentDurationInSeconds": self.spec.assignment_seconds,
            "AutoApprovalDelayInSeconds": _AUTO_APPROVAL_SECONDS,
            "QualificationRequirements": requirements,
        }


def _summary(questions: Sequence[Question]) -> str:
    first, *more = questions
    if more:
        asks = dict.fromkeys(question.ask for question in questions)
        return f"Answer up to {len(questions)} questions: {' '.join(asks)}"
    return f"Choose {'all that apply' if first.takes_several else 'one answer'}: {', '.join(first.options)}"


def _listing_text(text: str, limit: int) -> str:
    """One line within the limit, and without the emoji that MTurk refuses."""
    line = " ".join("".join(c for c in text if ord(c) <= 0xFFFF).split()) or "Label an item"
    return line if len(line) <= limit else line[: limit - 3] + "..."
