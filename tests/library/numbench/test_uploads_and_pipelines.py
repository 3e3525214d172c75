import io

import pytest

from countboard import limits
from countboard.errors import FileProblem
from countboard.numbench.archive import ImageArchive
from countboard.numbench.pipelines import describe_pipeline
from tests.support.files import png, zipped

WHOLE = {f"p1_{number}.png": png(number) for number in (1, 2, 3, 4)}


def archive(files):
    return ImageArchive(io.BytesIO(zipped(files)), "mine.zip")


@pytest.mark.parametrize("name", ["p1_{}.png", "out/P1-{}.PNG", "out\\p1\\{}.jpg", "p1_0{}.png"])
def test_images_are_found_however_people_lay_them_out(name):
    files = {name.format(number): png(number) for number in (1, 2, 3, 4)}
    opened = archive(files | {"__MACOSX/._p1_1.png": b"", "notes.txt": b"", "p9_1.png": b"unread"})
    assert opened.check(["p1"]) == 0
    assert opened.image("p1", 3).data == png(3)


def test_an_image_or_a_whole_prompt_can_be_marked_as_refused():
    files = {
        "p1_1.png": png(1),
        "p1_2.refused": b"",
        "p1_3.png": png(3),
        "p1_4.png": png(4),
        "p_2.refused": b"",
    }
    assert archive(files).check(["p1", "p_2"]) == 5
    assert (archive(files).image("p1", 1).data, archive(files).image("p1", 2)) == (png(1), None)


def test_every_kind_of_fault_is_named_at_once(monkeypatch):
    monkeypatch.setattr(limits, "MAX_IMAGE_BYTES", 5000)
    files = WHOLE | {"p1_1.png": png()[:45], "p1_2.png": png() + bytes(5000), "p1_3.refused": b""}
    with pytest.raises(FileProblem) as problem:
        archive(files).check(["p1", "p2", "p3"])
    for part in (
        "lacks 11",
        "'p1_1.png': ",
        "p1_2.png is over",
        "both image 3",
        "p2_4.png is missing",
        "1 more",
    ):
        assert part in str(problem.value)


def test_a_path_that_leaves_the_zip_and_a_file_that_is_no_zip_are_refused():
    with pytest.raises(FileProblem, match=r"\.\./p2_1\.png"):
        archive(WHOLE | {"../p2_1.png": png()})
    with pytest.raises(FileProblem, match=r"one\.png is not a zip"):
        ImageArchive(io.BytesIO(png()), "one.png")


INDEX = {"_class_name": "FluxPipeline", "vae": ["diffusers", "AutoencoderKL"], "safety_checker": [None, None]}
FILES = {"model_index.json": 1, "vae/config.json": 1, "vae/diffusion_pytorch_model.fp16.safetensors": 50}


def test_a_pipelines_size_counts_one_copy_of_each_network():
    assert describe_pipeline("a/b", INDEX, FILES).weight_bytes == 50
    shards = {f"vae/diffusion_pytorch_model-0000{n}-of-00002.safetensors": 60 for n in (1, 2)}
    copies = {"whole.safetensors": 999, "vae/diffusion_pytorch_model.bin": 999, "example.py": 1}
    described = describe_pipeline("a/b", INDEX, FILES | shards | copies)
    assert (described.weight_bytes, described.files) == (
        120,
        ("model_index.json", "vae/config.json", *shards),
    )


@pytest.mark.parametrize(
    ("index", "files", "cause"),
    [
        ({"_class_name": ["my_pipeline", "Mine"]}, {}, "needs code"),
        ({}, {"vae/mine.py": 1}, "needs code"),
        ({"vae": ["diffusers"]}, {}, "bad entry 'vae'"),
        ({}, {"vae/adapter_config.json": 1}, "adapter"),
        ({"vae": [None, None]}, {}, "no weights"),
    ],
)
def test_a_pipeline_that_cannot_be_loaded_safely_is_refused(index, files, cause):
    with pytest.raises(FileProblem, match=cause):
        describe_pipeline("a/b", INDEX | index, FILES | files)
