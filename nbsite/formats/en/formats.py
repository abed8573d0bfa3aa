"""A time always names its zone, on the site and in the admin."""

DATETIME_FORMAT = "j M Y, H:i T"
