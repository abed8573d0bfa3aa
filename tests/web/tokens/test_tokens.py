import re

from django.urls import reverse

from classifier.models import Role, Token
from tests.support.api import holding
from tests.support.commands import command


def make(client, role=Role.VIEWER):
    return client.post(reverse("tokens", args=["support"]), {"name": "<i>script", "role": role.value})


def test_a_token_is_shown_once_and_stored_only_as_a_digest(signed_in):
    client = signed_in("viewer")
    made = make(client)
    secret = made.context["secret"]
    assert secret in made.text
    assert "no-store" in made["Cache-Control"]
    assert holding(secret)("get", "/models").status_code == 200
    later = client.get(reverse("tokens", args=["support"])).text
    assert "&lt;i&gt;script" in later
    assert secret[10:] not in later + repr(list(Token.objects.values())) + repr(dict(client.session))


def test_nobody_makes_a_token_above_their_role(signed_in):
    assert "role" in make(signed_in("labeller"), Role.EDITOR).context["form"].errors
    assert "role" in make(signed_in("owner"), Role.OWNER).context["form"].errors
    assert make(signed_in("outsider")).status_code == 404
    assert not Token.objects.exists()


def test_only_its_maker_or_an_owner_sees_and_revokes_a_token(signed_in):
    for revoker in ("viewer", "owner"):
        call = holding(make(signed_in("viewer")).context["secret"])
        address = reverse("token_revoke", args=["support", Token.objects.get().pk])
        assert "script</bdi>" not in signed_in("editor").get(reverse("tokens", args=["support"])).text
        assert [signed_in(name).post(address).status_code for name in ("editor", "outsider")] == [404, 404]
        assert signed_in(revoker).post(address).status_code == 302
        assert call("get", "/models").status_code == 401


def test_the_command_prints_the_token_alone_on_an_empty_installation(db):
    printed = command("create_token", "--role", "labeller")
    assert re.fullmatch(r"cb_\w+\n", printed)
    assert holding(printed.strip())("get", "/models").json() == {"models": []}
    assert Token.objects.get().role == Role.LABELLER


def test_the_pages_suggest_a_token_that_can_only_classify(signed_in, movie_model):
    client, address = signed_in("owner"), reverse("tokens", args=["support"])
    ticked = re.search(r'name="role" value="(\d+)"[^>]* checked', client.get(address).text)[1]
    connect = client.get(reverse("model_api", args=[movie_model.pk])).text
    offered = dict(re.findall(r'type="hidden" name="(name|role)" value="([^"]*)"', connect))
    assert offered == {"name": "Classify with movies", "role": ticked}
    call = holding(client.post(address, offered).context["secret"])
    assert call("post", "/models/movies/classify", {"text": "good"}).status_code == 200
    assert call("get", "/datasets/movies/examples").status_code == 403
