"""Keeping customers' words out of the addresses that templates write."""

from django import template

from classifier.web.hidden_words import HiddenWords

register = template.Library()


@register.filter
def hidden_for(words: str, team_id: int) -> str:
    """What stands for these words in an address of this team. It costs a query."""
    return HiddenWords(team_id).hide(words)
