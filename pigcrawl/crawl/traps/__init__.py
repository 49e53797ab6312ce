"""Crawler traps: URL patterns that go on for ever with nothing new."""
