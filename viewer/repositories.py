"""Which git repository a folder belongs to, read from its files, and one spelling for each path and remote."""

import glob
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_URL = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?(?P<host>[^/:@]+)(?::\d*)?/|(?:[^/@]*@)?(?P<ssh>[^/\\:@]{2,}):)(?P<path>.+)"
)
_REMOTE = re.compile(r'^\s*\[remote "([^"]*)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]*)', re.MULTILINE | re.IGNORECASE)
# C:\, \\?\C:\, an editor's /c:/, and the same drive seen from WSL, Cygwin or Git Bash.
_DRIVE = re.compile(r"(?://[?.]/|/)?([a-z]):(?=/|$)|(?:/mnt|/cygdrive)?/([a-z])(?=/)", re.IGNORECASE)
_MAC_LINK = re.compile(r"^/private(?=/(?:tmp|var)/)")
_BESIDE = re.compile(r"(?<=[^/\\])(?:[._-]|__)worktrees[/\\].+")  # shop.worktrees/tax, as several tools make them
_LARGEST_GIT_FILE = 1024 * 1024


class Repository(NamedTuple):
    folder: (
        str  # its main checkout, which holds the git folder that all worktrees share; or a bare clone, less its .git
    )
    remotes: tuple[str, ...] = ()  # as `remote_name` gives them, origin first
    on_disk: bool = False


def repository_at(folder: str) -> Repository:
    """A folder that is in no repository, or is no longer there, stands for itself."""
    try:
        if common := _common_git_folder(folder) or _common_git_folder(_BESIDE.sub("", folder)) or _claimant(folder):
            return Repository(str(_main_checkout(common)), _remotes(common), on_disk=True)
    except (OSError, ValueError, RuntimeError):
        pass
    return Repository(_BESIDE.sub("", folder))


def remote_name(url: str) -> str:
    """Host and path, the same over SSH and HTTPS, without credentials. A clone of a folder has that folder's path."""
    url = url.strip().removeprefix("file://")
    if found := _URL.fullmatch(url.lower()):
        host, path = found["host"] or found["ssh"], re.split("[?#]", found["path"])[0]
        return f"{host.removeprefix('ssh.').removeprefix('www.')}/{path.strip('/').removesuffix('.git')}"
    return "" if "@" in url or "://" in url else url.rstrip("/\\").removesuffix(".git").rstrip("/\\")


@lru_cache(maxsize=8192)
def path_key(path: str) -> str:
    """Equal for the ways of writing one path."""
    slashed = path.replace("\\", "/").rstrip("/") or "/"
    if drive := _DRIVE.match(slashed):
        return f"{drive[1] or drive[2]}:{slashed[drive.end() :]}".casefold()
    return slashed.casefold() if path.startswith("\\\\") else _MAC_LINK.sub("", slashed)


def _common_git_folder(folder: str) -> Path | None:
    if not is_local(folder):
        return None
    path, home = Path(os.path.realpath(folder)), Path(os.path.realpath(Path.home()))
    for top in (path, *path.parents):
        if top != path and home.is_relative_to(top):  # people keep their dotfiles in git
            break
        marker = top / ".git"
        if marker.is_dir():
            return marker
        if not top.exists() and (bare := Path(f"{top}.git")).joinpath("HEAD").is_file():
            return bare
        if link := _text(marker).partition("gitdir:")[2].strip():
            own = Path(os.path.realpath(top / link))
            if own.parent.name == "worktrees":
                return own.parent.parent
            return own if own.parent == top else marker  # a submodule is a repository of its own
    return None


def _claimant(folder: str) -> Path | None:
    """A repository beside a deleted worktree goes on listing it, until git prunes the list."""
    if not is_local(folder) or (path := Path(os.path.realpath(folder))).exists():
        return None
    links = path.parent.glob(f"*/.git/worktrees/{glob.escape(path.name)}/gitdir")
    return next((link.parents[2] for link in links if Path(_text(link).strip()).parent == path), None)


def is_local(folder: str) -> bool:
    """Asking for a share would reach the network."""
    return os.path.isabs(folder) and not folder.startswith(("//", "\\\\"))


def _main_checkout(common: Path) -> Path:
    return common.parent if common.name.startswith(".") else common.with_name(common.name.removesuffix(".git"))


def _remotes(common: Path) -> tuple[str, ...]:
    urls = dict(_REMOTE.findall(_text(common / "config")))
    names = (remote_name(urls[name]) for name in sorted(urls, key=lambda name: name != "origin"))
    return tuple(os.path.realpath(common.parent / n) if n.startswith(".") else n for n in names if n)


def _text(path: Path) -> str:
    is_readable = path.is_file() and path.stat().st_size < _LARGEST_GIT_FILE
    return path.read_text(encoding="utf-8", errors="replace") if is_readable else ""
