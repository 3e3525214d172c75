import io

import pytest
from PIL import Image

from countboard import limits
from countboard.errors import FileProblem
from countboard.numbench.archive import ImageArchive
from countboard.numbench.pipelines import describe_pipeline
from tests.support.files import png, zipped

WHOLE = {f"p1_{number}.png": png(number) for number in (1, 2, 3, 4)}


def archive(files, ids=("p1",)):
    return ImageArchive(io.BytesIO(zipped(files)), "mine.zip", ids)


@pytest.mark.parametrize("name", ["p1_{}.png", "out/P1-{}.PNG", "out\\p1\\{}.jpg", "p1_0{}.png"])
def test_images_are_found_however_people_lay_them_out(name):
    files = {name.format(number): png(number) for number in (1, 2, 3, 4)}
    opened = archive(files | {"__MACOSX/._p1_1.png": b"", "notes.txt": b"", "p9_1.png": b"unread"})
    assert opened.check() == 0
    assert opened.image("p1", 3).data == png(3)


def test_an_image_or_a_whole_prompt_can_be_marked_as_refused():
    files = {
        "p1_1.png": png(1),
        "p1_2.refused": b"",
        "p1_3.png": png(3),
        "p1_4.png": png(4),
        "p_2.refused": b"",
    }
    assert archive(files, ["p1", "p_2"]).check() == 5
    assert (archive(files).image("p1", 1).data, archive(files).image("p1", 2)) == (png(1), None)


@pytest.mark.parametrize(("ids", "name"), [(("1", "2"), "{}/{}"), (("cat", "cat_2"), "{}_{}")])
def test_one_refused_image_is_not_taken_for_a_whole_prompt_of_that_name(ids, name):
    first, second = ids
    files = {name.format(first, number) + ".png": png(number) for number in (1, 3, 4)}
    files[name.format(first, 2) + ".refused"] = b""
    with pytest.raises(FileProblem, match=f"lacks 4 .* {second}_1.png is missing"):
        archive(files, ids).check()
    files |= {name.format(second, number) + ".png": png(number) for number in (1, 2, 3, 4)}
    assert archive(files, ids).check() == 1


def test_a_misnamed_image_is_named_beside_the_missing_one():
    from_zero = {f"out/p1_{number}.png": png(number) for number in range(4)}
    with pytest.raises(FileProblem, match=r"p1_4\.png is missing\. It holds 'out/p1_0\.png', which is not"):
        archive(from_zero | {"log.txt": b""}).check()
    with pytest.raises(FileProblem) as problem:
        archive(WHOLE | {"p1_1.png": b"", "log.txt": b""}).check()
    assert "log.txt" not in str(problem.value)


def test_images_that_swell_when_they_are_converted_are_bounded(monkeypatch):
    def zip_of(kind):
        file = io.BytesIO()
        Image.effect_noise((128, 128), 60).convert("RGB").save(file, kind, quality=20)
        return {f"p1_{number}.{kind}": file.getvalue() for number in (1, 2, 3, 4)}

    monkeypatch.setattr(limits, "MAX_IMAGE_UPLOAD_BYTES", 20_000)
    assert archive(zip_of("jpeg")).check() == 0
    with pytest.raises(FileProblem, match="converted to PNG"):
        archive(zip_of("webp")).check()


def test_every_kind_of_fault_is_named_at_once(monkeypatch):
    monkeypatch.setattr(limits, "MAX_IMAGE_BYTES", 5000)
    files = WHOLE | {"p1_1.png": png()[:45], "p1_2.png": png() + bytes(5000), "p1_3.refused": b""}
    with pytest.raises(FileProblem) as problem:
        archive(files, ["p1", "p2", "p3"]).check()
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
        ImageArchive(io.BytesIO(png()), "one.png", ["p1"])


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
