from django.urls import path

from classifier.web import hidden_words
from classifier.web.teams import erasure, joining, managing, overview, people

urlpatterns = [
    path("", overview.home, name="home"),
    path("new-team/", managing.new_team, name="new_team"),
    path("invitations/<str:key>/", joining.invitation, name="invitation"),
    path("teams/<slug:slug>/", overview.team, name="team"),
    path("teams/<slug:slug>/search/", hidden_words.search, name="search"),
    path("teams/<slug:slug>/settings/", managing.team_settings, name="team_settings"),
    path("teams/<slug:slug>/settings/delete/", managing.delete, name="team_delete"),
    path("teams/<slug:slug>/erase/", erasure.search, name="erasure_search"),
    path("teams/<slug:slug>/erase/confirm/", erasure.erase, name="erase"),
    path("teams/<slug:slug>/members/", people.team_members, name="members"),
    path("teams/<slug:slug>/members/leave/", people.leave, name="team_leave"),
    path("teams/<slug:slug>/members/<int:pk>/role/", people.set_role, name="member_role"),
    path("teams/<slug:slug>/members/<int:pk>/remove/", people.remove, name="member_remove"),
    path("teams/<slug:slug>/members/invite/", people.invite, name="invite"),
    path("teams/<slug:slug>/members/invitations/<int:pk>/revoke/", people.revoke, name="invitation_revoke"),
]
