"""The sections of a team, a dataset and a model: (title, URL name, the power needed to see it)."""

Tab = tuple[str, str, str | None]

TEAM: list[Tab] = [
    ("Overview", "team", None),
    ("Jobs", "team_jobs", None),
    ("Members", "members", None),
    ("API tokens", "tokens", None),
    ("Settings", "team_settings", "own"),
]
DATASET: list[Tab] = [
    ("Overview", "dataset", None),
    ("Examples", "examples", None),
    ("Label", "labelling", "label"),
    ("Train", "train", "edit"),
    ("History", "history", None),
    ("Export", "export", None),
    ("Settings", "dataset_settings", "edit"),
]
MODEL: list[Tab] = [
    ("Classify", "model", None),
    ("Evaluation", "evaluation", None),
    ("Words", "words", None),
    ("Suspects", "suspects", None),
    ("Inbox", "inbox", None),
    ("Connect", "connect", None),
    ("Files", "classify_file", None),
    ("Versions", "versions", None),
]
CONNECTION: list[Tab] = [
    ("Overview", "connect", None),
    ("Form", "form_settings", "edit"),
    ("Mailboxes", "mailboxes", "edit"),
    ("API", "model_api", None),
    ("Destinations", "destinations", "edit"),
    ("Deliveries", "deliveries", None),
]
