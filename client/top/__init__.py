"""`top`: one live screen, on Textual, which nothing else loads."""
