"""Sorts checkouts into projects, one for each repository, and gives the projects names that differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from viewer.repositories import path_key

# Tools keep worktrees in TOOL/worktrees/ID/NAME or TOOL/worktrees/NAME/BRANCH, where NAME is the repository's.
_KEPT_WORKTREE = re.compile(r"/(?:\.?worktrees?|wt|conductor/workspaces)/([^/]+)(?:/([^/]+))?")
_USER = re.compile(r"(?:\w:)?(?:/(?:home|users)/[^/]+)?", re.IGNORECASE)


class Checkout(NamedTuple):
    folder: str
    remote: str  # "" where none is known
    on_disk: bool


def projects_of(checkouts: Sequence[Checkout]) -> dict[Checkout, str]:
    """Each one's project, which is the likeliest of its repository's folders to be the main one."""
    leaders = {checkout: checkout for checkout in checkouts}

    def leader_of(checkout: Checkout) -> Checkout:
        while leaders[checkout] != checkout:
            leaders[checkout] = leaders[leaders[checkout]]
            checkout = leaders[checkout]
        return checkout

    def join(alike: Iterable[Checkout]) -> None:
        if len(found := set(map(leader_of, alike))) > 1:
            leaders.update(dict.fromkeys(found, min(found, key=_rank)))

    by_folder, by_remote = defaultdict(list), defaultdict(list)
    for checkout in checkouts:
        by_folder[path_key(checkout.folder)].append(checkout)
        if checkout.remote:
            by_remote[path_key(checkout.remote)].append(checkout)
    for remote, clones in by_remote.items():
        join(clones + by_folder.get(remote, []))
    for sharers in (sharers for sharers in by_folder.values() if len(sharers) > 1):
        # A repository changes owners. But a folder such as /workspace holds one after another.
        names = {_last_part(checkout.remote) for checkout in sharers if checkout.remote} or {""}
        for name in names | {""}:
            if alike := [c for c in sharers if len(names) == 1 or _last_part(c.remote) == name]:
                join(alike)
    by_name: dict[tuple[str, str], set[Checkout]] = defaultdict(set)
    for key, sharers in by_folder.items():
        if not _KEPT_WORKTREE.search(key):
            by_name[_user_of(key), _last_part(key)].update(map(leader_of, sharers))
    for key, sharers in by_folder.items():
        if (kept := _KEPT_WORKTREE.search(key)) and not any(c.remote or c.on_disk for c in sharers):
            owners = {leader_of(c) for name in kept.groups() for c in by_name.get((_user_of(key), name), ())}
            if len(owners) == 1:
                join([*owners, *sharers])
    return {checkout: leader_of(checkout).folder for checkout in checkouts}


def names_of(projects: Iterable[str]) -> dict[str, str]:
    """The shortest ending of each path that no other has."""
    parts = {project: re.split(r"[/\\]+", project.rstrip("/\\")) for project in projects}
    names: dict[str, str] = {}
    for length in range(1, max(map(len, parts.values()), default=0) + 1):
        endings = {project: "/".join(path[-length:]) for project, path in parts.items()}
        uses = Counter(ending.casefold() for ending in endings.values())
        names |= {project: ending for project, ending in endings.items() if ending and uses[ending.casefold()] == 1}
        parts = {project: path for project, path in parts.items() if project not in names}
    return names | {project: project for project in parts}


@lru_cache(maxsize=8192)
def _rank(checkout: Checkout) -> tuple[object, ...]:
    key = path_key(checkout.folder)
    is_named_otherwise = _last_part(checkout.remote) != _last_part(key)
    return not checkout.on_disk, bool(_KEPT_WORKTREE.search(key)), is_named_otherwise, len(checkout.folder), checkout


def _last_part(path: str) -> str:
    return path.rpartition("/")[2]


def _user_of(key: str) -> str:
    found = _USER.match(key)
    return found[0] if found else ""
