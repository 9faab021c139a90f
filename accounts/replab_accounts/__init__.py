"""Sign-in, tokens, and the API's base classes."""
