"""Today's calculation in the shapes that the release gave it. All the figures are today's."""
