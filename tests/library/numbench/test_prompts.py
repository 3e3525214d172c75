from collections import Counter
from dataclasses import asdict

import pytest

from countboard.errors import FileProblem
from countboard.items import digest
from countboard.numbench.categories import DEFAULT_CATEGORIES, Category
from countboard.numbench.prompt_files import read_categories, read_prompts
from countboard.numbench.prompts import TRACKS, Target, prompt_at, size
from tests.support.files import saved

RELEASED = {
    "quick": "117ce0c126a4d8db",
    "balanced-3200": "958d29212f02a25b",
    "full": "514dfb75875ec087",
}


def every(track, *categories):
    return [prompt_at(track, index, *categories) for index in range(size(track))]


def total(prompt):
    return sum(target.count for target in prompt.targets)


def spread(values):
    counts = Counter(values).values()
    return max(counts) - min(counts)


def track_digest(track):
    prompts = [prompt_at(track, index) for index in range(0, size(track), 199 if track == "full" else 1)]
    return digest([[asdict(prompt), prompt.seeds] for prompt in prompts])[:16]


def test_released_tracks_never_change():
    assert [size(track) for track in TRACKS] == [192, 3_200, 640_000]
    assert {track: track_digest(track) for track in TRACKS} == RELEASED


@pytest.mark.parametrize("track", ["quick", "balanced-3200"])
def test_every_cell_is_equally_full_and_categories_come_up_evenly(track):
    prompts = every(track)
    cells = Counter(
        (f["count_range"], f["composition"], f["layout"] == "free", f["appearance"])
        for f in (prompt.factors for prompt in prompts)
    )
    assert list(cells.values()) == [size(track) // 32] * 32
    guided = [tuple(p.factors.values()) for p in prompts if p.factors["layout"] != "free"]
    assert (len(set(guided)), spread(guided) <= 1) == (48, True)
    for length, position in ((1, 0), (2, 0), (2, 1)):
        names = [p.categories[position] for p in prompts[::4] if len(p.targets) == length]
        assert len(set(names)) == min(len(names), len(DEFAULT_CATEGORIES))
        assert spread(names) <= 1


def test_every_count_comes_up_equally_often():
    singles = Counter(total(prompt) for prompt in every("balanced-3200") if len(prompt.targets) == 1)
    assert singles == dict.fromkeys(range(1, 101), 16)


def test_the_full_track_deals_a_long_list_evenly_and_apart_from_the_count():
    categories = [Category(f"thing {n}", f"things {n}") for n in range(1600)]
    singles = [prompt_at("full", index, categories) for index in range(0, size("full") // 5, 8)]
    assert set(Counter(prompt.categories[0] for prompt in singles).values()) == {10}
    assert len({(prompt.categories[0], prompt.factors["count_range"]) for prompt in singles}) > 0.9 * 6400


def test_a_prompt_says_what_it_is_scored_on():
    plurals = {category.name: category.plural for category in DEFAULT_CATEGORIES}
    assert (plurals["person"], plurals["bus"]) == ("people", "buses")
    prompts = every("balanced-3200")
    for prompt in prompts:
        low, high = map(int, prompt.factors["count_range"].split("-"))
        assert low <= total(prompt) <= high
        assert len(set(prompt.categories)) == {"single": 1, "double": 2}[prompt.factors["composition"]]
        assert min(target.count for target in prompt.targets) >= 1
        named = [f"{t.count} {t.category if t.count == 1 else plurals[t.category]}" for t in prompt.targets]
        assert prompt.text.split("exactly ")[1].rstrip(".").split(",")[0] == " and ".join(named)
        assert prompt.targets == prompts[prompt.scene * 4].targets
    assert len({prompt.id for prompt in prompts}) == 3200
    assert len({seed for prompt in prompts for seed in prompt.seeds}) == 4 * 3200


def test_an_unknown_track_or_index_is_refused():
    with pytest.raises(ValueError, match="quick, balanced-3200, full"):
        size("huge")
    for index in (-1, 192):
        with pytest.raises(IndexError, match="0 to 191"):
            prompt_at("quick", index)


def test_a_list_of_categories_is_read_as_a_spreadsheet_saves_it(tmp_path):
    path = saved(tmp_path / "list.csv", "\ufeffCategory;Plural\r\n Goose ;Geese\r\nsheep;sheep\r\n")
    assert read_categories(path) == (Category("goose", "geese"), Category("sheep", "sheep"))


def test_whole_prompts_are_read_with_their_targets(tmp_path):
    rows = (
        "id,prompt,category,count,category_2,count_2,layout\na,Cats.,Cat,30,,,Grid\nb,Both.,cat,50,dog,1,\n"
    )
    first, second = read_prompts(saved(tmp_path / "prompts.csv", rows))
    assert (first.id, first.text, first.targets) == ("a", "Cats.", (Target("cat", 30),))
    assert list(first.factors.values()) == ["26-50", "single", "grid", "unstated"]
    assert second.targets == (Target("cat", 50), Target("dog", 1))
    assert list(second.factors.values()) == ["51-75", "double", "unstated", "unstated"]


def test_prompts_for_the_same_objects_are_one_scene_in_either_order(tmp_path):
    rows = "prompt,category,count,category_2,count_2\nA,cat,2,dog,1\nB,dog,1,cat,2\nC,dog,2,cat,1\n"
    assert [prompt.scene for prompt in read_prompts(saved(tmp_path / "prompts.csv", rows))] == [0, 0, 1]


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_categories, "category,plural\ncat,cats\nCat,cats\n", "row 3.*twice"),
        (read_categories, "category,plural\ncat,\ndog,dogs\n", "row 2.*'plural'"),
        (read_categories, "category,plural\ncat,cats\n", "fewer than two"),
        (read_prompts, "prompt,category,count\nCats.,cat,101\n", "at most 100"),
        (read_prompts, "prompt,category,count\nCats.,cat,0\n", "at least 1"),
        (read_prompts, "prompt,category,count,category_2\nCats.,cat,1,dog\n", "count_2"),
        (
            read_prompts,
            "prompt,category,count,category_3,count_3\nA,cat,1,,\nB,cat,1,cow,1\n",
            "row 3.*third",
        ),
        (read_prompts, "id,prompt,category,count\na,Cats.,cat,1\nA,Cats.,cat,2\n", "row 3.*repeats"),
    ],
)
def test_a_bad_row_is_named(tmp_path, read, text, cause):
    with pytest.raises(FileProblem, match=cause):
        list(read(saved(tmp_path / "table.csv", text)))
