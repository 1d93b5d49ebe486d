"""What admits a visitor. tests/browser/test_gate.py tries the same through a server."""

from pathforge_dashboard.server.access import Access
from pathforge_dashboard.server.tokens import saved_token


def test_only_the_token_and_the_cookie_made_of_it_are_accepted():
    access, other = Access("secret"), Access("Secret")
    tokens = ["secret", "Secret", "", access.cookie]
    assert list(map(access.accepts_token, tokens)) == [True, False, False, False]
    cookies = [access.cookie, other.cookie, "", "secret"]
    assert list(map(access.accepts_cookie, cookies)) == [True, False, False, False]


def test_each_served_folder_keeps_a_token_of_its_own_in_a_private_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "link").symlink_to(tmp_path / "a")
    first = saved_token(tmp_path / "a")
    (file,) = (path for path in (tmp_path / "state").rglob("*") if path.is_file())
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert saved_token(tmp_path / "link") == first != saved_token(tmp_path / "b")

    file.chmod(0o644)
    assert first != saved_token(tmp_path / "a") == saved_token(tmp_path / "a")
    assert file.stat().st_mode & 0o777 == 0o600


def test_there_is_a_token_even_if_it_cannot_be_saved(tmp_path, monkeypatch):
    (tmp_path / "state").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    assert len({saved_token(tmp_path), saved_token(tmp_path), ""}) == 3
