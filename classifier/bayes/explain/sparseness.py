"""Telling when a text gives a model almost nothing to go on, whatever the probability says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from classifier.bayes import words as tokeniser
from classifier.bayes.explain import factors
from classifier.bayes.explain.factors import Cell, Found
from classifier.bayes.model import Model

FEW_KNOWN_WORDS = 0.25  # of the text's different words
FEW_FEATURES = 0.2  # of those in an average training text


@dataclass(frozen=True)
class LittleEvidence:
    """Of the input's different `words`, the model knows `known`. Punctuation and stop words are neither."""

    words: int
    known: int


def little_evidence(model: Model, cells: Mapping[int, Cell], found: Sequence[Found]) -> LittleEvidence | None:
    """Describe an input whose only evidence is text that is mostly unknown, or far shorter than usual."""
    words = 0
    known = 0
    usual_texts = 0.0
    for each in found:
        recipe = factors.recipe_of(each.part)
        if recipe is None:
            if each.features:
                return None
            continue
        typed = {
            word for word in set(cells[each.part.column].words) - recipe.stopped if tokeniser.split(word)
        }
        words += len(typed)
        known += len(typed.intersection(each.features))
        usual_texts += sum(each.times) / max(model.mean_features[each.part.column], 1.0)
    is_understood = known > 0 and known >= FEW_KNOWN_WORDS * words
    if not usual_texts or (is_understood and usual_texts >= FEW_FEATURES):
        return None
    return LittleEvidence(words, known)
