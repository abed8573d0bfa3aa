from django.urls import path

from classifier.web.public_forms import publishing, sending

urlpatterns = [
    path("f/<slug:key>/", sending.send, name="public_form"),
    # Redirecting to the address with its last slash would lose a post.
    path("f/<slug:key>", sending.send, name="public_form_without_slash"),
    path("f/<slug:key>/thanks/", sending.thanks, name="public_form_thanks"),
    path("models/<int:pk>/form/", publishing.settings, name="form_settings"),
    path("models/<int:pk>/form/open/", publishing.open_or_close, name="form_open"),
    path("models/<int:pk>/form/new-address/", publishing.new_address, name="form_new_address"),
]
