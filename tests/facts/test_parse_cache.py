from devicefix.facts.project.parse_cache import ParseCache

LARGE = 300_000


def pass_through(shelves, names):
    for name in names:
        if shelves.get(name) is None:
            shelves.add(name, name.upper(), LARGE)
            shelves.trim()


def test_file_that_was_used_once_goes():
    shelves = ParseCache()
    pass_through(shelves, (f"file{n}" for n in range(50)))
    assert shelves.get("file0") is None
    assert shelves.get("file49") == "FILE49"


def test_shared_file_outlasts_any_number_of_others():
    shelves = ParseCache()
    pass_through(shelves, ["shared"] * 100)
    others = [f"file{n}" for n in range(50)]
    pass_through(shelves, others * 3)
    assert shelves.get("shared") == "SHARED"
    assert sum(shelves.get(name) is not None for name in others) < 15


def test_file_larger_than_the_room_stays_until_the_next():
    shelves = ParseCache()
    shelves.add("huge", "HUGE", 100 * LARGE)
    assert shelves.trim() == set()
    assert shelves.get("huge") == "HUGE"


def test_a_process_that_works_alone_keeps_twice_as_much():
    names, kept = [f"file{n}" for n in range(50)], []
    for shelves in ParseCache(), ParseCache(is_alone=True):
        pass_through(shelves, names)
        kept.append(sum(shelves.get(name) is not None for name in names))
    assert kept == [12, 24]
