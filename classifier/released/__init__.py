"""What keeps programs that were written against an earlier release working. New code imports none of it."""
