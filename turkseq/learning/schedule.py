"""When the learner is trained again. This imports nothing, since the daemon asks in every cycle."""

_GROWTH = 1.2  # so all trainings together cost a few times the last


def is_due(n_votes: int, learned_from: int) -> bool:
    return n_votes > _GROWTH * learned_from
