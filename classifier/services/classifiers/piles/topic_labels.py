"""Labels that were accepted from topics lie at their groups' centres, so they are too easy a test."""

from dataclasses import replace

from classifier import bayes
from classifier.bayes.evaluation import FEWEST_TYPICAL
from classifier.bayes.pile.training import UNTESTED
from classifier.bayes.training import missing_encoder_notes
from classifier.models import Origin, Version
from classifier.services.data.questions import answers

# A smaller share of the examples can hardly move an estimate.
SWAYING_SHARE = 0.1


def marking_untested(version: Version, model: bayes.Model) -> bayes.Model:
    """Mark a model as untested if, for lack of typical examples, its estimate would rest on such labels."""
    question = answers.learnt_by(version).question
    examples = version.training_examples()
    if model.is_untested or examples.typical(question)[:FEWEST_TYPICAL].count() == FEWEST_TYPICAL:
        return model
    if examples.accepted(question, [Origin.ACCEPTED]).count() < SWAYING_SHARE * version.size:
        return model
    # The other notes quote accuracies, and a threshold for familiarity needs typical examples too.
    notes = (*missing_encoder_notes(model.notes), UNTESTED)
    return replace(model, notes=notes, is_untested=True, familiar_from=None)
