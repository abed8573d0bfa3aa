from django.template.loader import render_to_string
from django.utils.html import strip_tags

from classifier.web.calculations.links import calculation_url
from classifier.web.calculations.summary import summarise


def test_a_summary_gives_the_verdict_its_reason_and_a_link(movie_model, django_assert_num_queries):
    version = movie_model.live
    example = version.training_examples().first()
    summarise(version, ["film"])
    with django_assert_num_queries(1):
        summary = summarise(version, ["a very good <b>movie</b>"], example)
    html = render_to_string("calculations/summary.html", {"summary": summary})
    said = " ".join(strip_tags(html).split())
    assert "Positive 66.7%. Mainly because of “good”, which points to Positive rather than Negative." in said
    assert "<b>" not in html
    assert summary.url.endswith(f"?example={example.pk}&version=1")


def test_a_long_text_has_one_short_link(movie_model):
    links = {calculation_url(movie_model.live, ["good film " * 1000]) for _ in range(2)}
    assert [len(link) < 100 for link in links] == [True]
    assert movie_model.saved_inputs.count() == 1
