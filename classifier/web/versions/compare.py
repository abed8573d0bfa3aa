from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse

from classifier import access, bayes
from classifier.models import Role, Version
from classifier.services.classifiers import comparing, evaluations
from classifier.web.evaluations import choosing
from classifier.web.pages import Request, page
from classifier.web.repair import cards

PER_PAGE = 25
MOST_MOVES = 8
EFFECTS = {"fixed": "Now right", "broken": "Now wrong", "other": "Wrong in another way"}
SCORES = {"accuracy": "Accuracy", "macro_f1": "Macro-F1", "calibration_error": "Calibration error"}


def compare(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    before = choosing.version(request, model, "before")
    after = choosing.version(request, model, "after")
    estimates = [evaluations.held_out(before), evaluations.held_out(after)]
    reports = [estimate.report if estimate else None for estimate in estimates]
    first, second = estimates
    verdicts = None
    if first and second and before.revision is not None and after.revision is not None:
        verdicts = comparing.verdicts(first, second)
        reports = list(verdicts.reports or reports)
    earlier, later = reports
    old = settings_of(before)
    new = settings_of(after)
    return page(
        request,
        "versions/compare.html",
        model=model,
        before=before,
        after=after,
        pair=[before, after],
        numbers=model.versions.ready().order_by("-number").values_list("number", flat=True),
        scores=[score(name, verdicts, earlier, later) for name in SCORES],
        settings=[(name, old.get(name, "–"), new.get(name, "–")) for name in old | new],
        moves=comparing.f1_moves(earlier, later)[:MOST_MOVES] if earlier and later else [],
        **(changed_verdicts(request, verdicts, after) if verdicts else {}),
        **cards.label_menu(after),
    )


def score(name: str, verdicts: comparing.Verdicts | None, *both: comparing.Report | None) -> dict[str, Any]:
    """Only accuracy is tested against chance, so only that can be called better or worse."""
    before, after = (report[name] if report else None for report in both)
    points = None if before is None or after is None else round(100 * (after - before), 1)
    is_better = None
    if points and name == "accuracy" and verdicts and verdicts.beyond_chance:
        is_better = points > 0
    return {"title": SCORES[name], "before": before, "after": after, "points": points, "is_better": is_better}


def settings_of(version: Version) -> dict[str, str]:
    """As they were used, so with whatever Tuned chose."""
    model = version.model
    priors = model.settings.priors
    shown = {
        "Examples": f"{version.size:,}",
        "Labels": f"{len(model.labels):,}",
        "Word counts": f"{version.words:,}",
        "Preset": model.settings.preset.capitalize(),
        "Priors": priors.capitalize() if isinstance(priors, str) else by_hand(dict(priors)),
        "Stop words": ", ".join(model.settings.stop_words) or "None",
    }
    return shown | {f"Column “{model.columns[at].name}”": reading(part) for at, part in model.parts.items()}


def by_hand(priors: dict[str, float]) -> str:
    return ", ".join(f"{label} {weight:g}" for label, weight in priors.items())


def reading(part: bayes.Counted | bayes.Gaussian) -> str:
    if isinstance(part, bayes.Gaussian):
        return "Number, as a bell curve"
    recipe, edges, alpha = part.reading.recipe, part.reading.edges, f"α = {part.reading.alpha:.3g}"
    if recipe is None:
        return f"Category, {alpha}" if edges is None else f"Number, in {len(edges) + 1} bins, {alpha}"
    options = {
        "once per example": recipe.presence,
        "pairs": recipe.pairs,
        "punctuation": recipe.punctuation,
        "first and last words": recipe.ends,
        "parts of words": recipe.ngrams,
    }
    return ", ".join([part.reading.event_model.capitalize(), alpha, *filter(options.get, options)])


def changed_verdicts(request: Request, verdicts: comparing.Verdicts, after: Version) -> dict[str, Any]:
    sizes = {name: verdicts.with_effect(name).height for name in EFFECTS}
    effect = request.GET.get("effect", "")
    if effect not in EFFECTS:
        effect = next(filter(sizes.get, sizes), "fixed")
    places = Paginator(range(sizes[effect]), PER_PAGE).get_page(request.GET.get("page"))
    rows = verdicts.with_effect(effect).slice(PER_PAGE * (places.number - 1), PER_PAGE).to_dicts()
    shown = cards.training_cards(after, {row["number"]: row for row in rows})
    if after.model.several:
        for card in shown:
            card.in_doubt = sorted(set(card.facts["label"]) ^ set(card.facts["after"]))
    return {
        "verdicts": verdicts,
        "sizes": sizes,
        "any_changed": any(sizes.values()),
        "effects": [(name, title, sizes[name]) for name, title in EFFECTS.items()],
        "effect": effect,
        "page": places,
        "cards": shown,
    }
