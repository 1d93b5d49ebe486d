"""What admits a visitor. tests/browser/test_gate.py tries the same through a server."""

from pathforge_dashboard.server.access import Access


def test_only_the_token_and_the_cookie_made_of_it_are_accepted():
    access, other = Access("secret"), Access("Secret")
    tokens = ["secret", "Secret", "", access.cookie]
    assert list(map(access.accepts_token, tokens)) == [True, False, False, False]
    cookies = [access.cookie, other.cookie, "", "secret"]
    assert list(map(access.accepts_cookie, cookies)) == [True, False, False, False]
