"""How often people agree with the model."""

from typing import Any

from classifier.services.inbox.health import Health


def agreement_counts(health: Health) -> dict[str, Any]:
    """Of all the reviewed messages for which the model named a label, and of those that it was sure of."""
    ever = health.ever
    return {
        "share": ever.agreed.value,
        "agreed": ever.agreed.part,
        "reviewed": ever.agreed.whole,
        "sure": ever.agreed_when_sure.whole,
        "sure_and_agreed": ever.agreed_when_sure.part,
    }
