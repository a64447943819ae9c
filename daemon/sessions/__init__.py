"""Who is joined, under which settings, and keeping them in step."""
