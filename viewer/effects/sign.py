"""What an event may be worth a closer look for. The values are stored."""


class Sign:
    """Bits. They are tested so often that an enumeration would slow indexing."""

    TESTS = 1 << 0
    LINT = 1 << 1
    BUILD = 1 << 2
    EDITS = 1 << 3
    SUPPRESSES = 1 << 4  # an edit that may silence a linter
    DEPENDS = 1 << 5  # it may add a dependency
    SHIPS = 1 << 6
    FORCES = 1 << 7  # a force-push
    POSTS = 1 << 8  # a comment or an issue
    DISCARDS = 1 << 9
    STASHES = 1 << 10
    DETACHES = 1 << 11  # it starts something in the background
    STOPS = 1 << 12
    PLANS = 1 << 13  # it changes a to-do list
    QUERIES = 1 << 14  # a database
    CLAIMS = 1 << 15  # a reply that says that tests pass
    SECRET = 1 << 16
    EDITS_TESTS = 1 << 17
    RED = 1 << 18  # its result may report failing tests
