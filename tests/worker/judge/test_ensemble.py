import pytest
from PIL import Image

from countboard import generators
from countboard.numbench.boxes import decide
from countboard.numbench.categories import DEFAULT_CATEGORIES
from countboard.numbench.judge_settings import DEFAULT_JUDGE
from tests.support.circles import draw_circles
from tests.support.fake_hub import FakeHub
from tests.support.needs import need_hub_model, need_torch
from worker.backends.base import RunFailure

OWL, DETR = DEFAULT_JUDGE.detectors


def people(count):
    items = generators.generate("numerosityvlm", "quick")
    return generators.draw(next(item.drawing for item in items if item.id == f"baseline-human-n{count}-r00"))


@pytest.fixture(scope="module")
def judge():
    for detector in DEFAULT_JUDGE.detectors:
        need_hub_model(detector.model)
    from worker.judge.ensemble import Judge

    return Judge(DEFAULT_JUDGE)


def test_detr_looks_at_a_crowd_in_tiles_and_counts_each_person_once(judge):
    proposals = judge.propose(people(30), ["person", "giraffe"])
    assert [decide(found, DEFAULT_JUDGE).count for found in proposals.values()] == [30, 0]
    # Tiles overlap, so only they give one object several sure proposals.
    assert (proposals["person"][DETR.model][:, 4] > 0.9).sum() > 30


def test_a_category_that_detr_cannot_name_fails_unless_it_may_abstain(judge, monkeypatch):
    judge.check(category.name for category in DEFAULT_CATEGORIES)
    with pytest.raises(RunFailure, match="detr-resnet-50 has no class 'circle'"):
        judge.count(Image.new("RGB", (8, 8)), ["circle"])
    monkeypatch.setattr(judge, "settings", DEFAULT_JUDGE.model_copy(update={"unknown_category": "abstain"}))
    assert judge.count(draw_circles(2), ["circle"])["circle"].abstained == (DETR.model,)


def test_a_missing_detector_fails_with_its_name(monkeypatch, tmp_path):
    need_torch()
    from worker.judge.ensemble import Judge

    with FakeHub() as hub:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        with pytest.raises(RunFailure, match=f"without its detector {OWL.model} at cbc355f") as failure:
            Judge(DEFAULT_JUDGE)
    assert failure.value.ours
