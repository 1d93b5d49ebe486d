"""Where samples' pictures come from, and where the selected tiles lie on them."""

import io
import json
import shutil
import sys

import h5py
import numpy as np
import pytest
from PIL import Image

from pathforge_core import InputError
from pathforge_core.formats.picture import Box
from pathforge_core.runtime import cache
from pathforge_core.sources.retrieval import artifacts
from pathforge_core.workspace.workspace import Workspace
from tests.builders import add_run, run_set_of, small_project, write_table
from tests.pages import cards, galleries, picture, serve, visit, words
from tests.pyramids import BLACK, BLUE, GREEN, RED, quadrants, write_flat_slide, write_slide

BAG = "bags/256px_0.5mpp"


@pytest.fixture
def project(tmp_path):
    small_project(tmp_path / "proj", "a")
    return tmp_path / "proj"


def pictures_of(project, **options):
    run_set = run_set_of(project, **options)
    return run_set.pictures(run_set.runs[0])


def opened(data):
    return Image.open(io.BytesIO(data))


def color(data, across=0.5, down=0.5):
    image = opened(data)
    return pytest.approx(image.getpixel((image.width * across, image.height * down)), abs=8)


def jpeg(fill, size=(200, 100)):
    Image.new("RGB", size, fill).save(stream := io.BytesIO(), "JPEG")
    return np.frombuffer(stream.getvalue(), np.uint8)


def write_hdf5(path, datasets):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "a") as file:
        for name, data in datasets.items():
            file[name] = data


def refusal(pictures, sample):
    with pytest.raises(InputError) as raised:
        pictures.small(sample)
    return raised.value.problem


def test_thumbnails_come_before_slide_files_and_those_before_the_tile_overview(project):
    slides, artifact = project.parent / "slides", project / "artifacts" / "s00.h5"

    def shown():
        return color(pictures_of(project, slides_dir=slides).small("s00").data, 0.25, 0.25)

    slides.mkdir()
    write_hdf5(artifact, {f"{BAG}/tiles_overview": jpeg(BLUE)})
    assert shown() == BLUE
    write_slide(slides / "s00.TIFF")
    assert shown() == RED
    write_hdf5(artifact, {"thumbnail/image": jpeg(GREEN)})
    assert shown() == GREEN
    assert pictures_of(project, slides_dir=slides).enlarged("s00").picture.size == (2048, 1024)


def test_slides_are_found_as_pathforge_finds_them(tmp_path):
    rows = [["a", "one", ""], ["b", "two", ""], ["twice", "one", ""], ["deep", "one", ""]]
    rows += [["moved", "one", tmp_path / "far" / "other.tiff"], ["stray", "two", ""]]
    header = ["slide", "dataset", "wsi_path", "category"]
    write_table(tmp_path / "proj" / "annotations.csv", [header, *([*row, "x"] for row in rows)])
    add_run(tmp_path / "proj", {"a": ["b"]})
    names = ["one/a.tif", "two/b.svs", "one/twice.tif", "one/twice.svs", "one/x/deep.tif"]
    for name in [*names, "far/other.tiff", "one/stray.tif"]:
        write_slide(tmp_path / name, quadrants(256, 256), [1])
    datasets = [{"name": name, "slides_dir": f"/cluster/{name}"} for name in ("one", "two")]
    config = {"experiment": {"project_name": "proj"}, "datasets": datasets}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    pictures = pictures_of(tmp_path / "config.yaml")
    assert [row[0] for row in rows if pictures.has_slide_file(row[0])] == ["a", "b", "moved"]
    assert pictures_of(tmp_path / "config.yaml", slides_dir=tmp_path / "one").has_slide_file(
        "stray"
    )


def test_a_spot_is_magnified_at_the_scans_resolution(project):
    pixels = quadrants()
    pixels[704:720, 1504:1520] = GREEN
    write_slide(project.parent / "slides" / "s00.tif", pixels)
    serve(project, slides_dir=project.parent / "slides", viewer_url="https://lab.example/{slide}")
    page = visit("queries")
    about = json.loads(picture(page, "s00", part="about").body)
    assert about == {
        "width": 2048,
        "height": 1024,
        "microns": 0.5,
        "tiles": [],
        "viewer": "https://lab.example/s00",
    }
    spot = picture(
        page, "s00", part="large", box=f"{1480 / 2048},{680 / 1024},{64 / 2048},{64 / 1024}"
    ).body
    assert opened(spot).size == (64, 64)
    assert (color(spot), color(spot, 0.1, 0.1)) == (GREEN, BLACK)
    assert picture(page, "s00", part="large", box="0,0,9,9").status_code == 400


@pytest.mark.parametrize("name", ["CMU-1-Small-Region", "sm_image"])
def test_a_real_slide_gives_its_pixels_and_nothing_that_names_a_patient(samples, tmp_path, name):
    write_table(tmp_path / "annotations.csv", [["slide", "category"], [name, "x"], ["b", "x"]])
    add_run(tmp_path, {name: ["b"]})
    serve(tmp_path, slides_dir=samples / "slides")
    page = visit("queries")
    about, small = (
        json.loads(picture(page, name, part="about").body),
        opened(picture(page, name).body),
    )
    assert about.keys() == {"width", "height", "microns", "tiles", "viewer"}
    assert small.width / small.height == pytest.approx(about["width"] / about["height"], abs=0.01)
    assert all(key.startswith("jfif") for key in small.info)


def test_a_slide_that_cannot_be_shown_has_a_reason_without_its_path(project):
    slides = project.parent / "Jane Doe"
    write_flat_slide(slides / "s00.tif", 8000)
    (slides / "s01.svs").write_bytes(write_slide(slides / "s02.tif").read_bytes()[:500])
    pictures = pictures_of(project, slides_dir=slides)
    problems = [refusal(pictures, sample) for sample in ("s00", "s01", "s03")]
    assert [problem.code for problem in problems] == ["flat-slide", "damaged", "no-picture"]
    assert "Jane" not in str(problems)
    write_hdf5(project / "artifacts" / "s01.h5", {"thumbnail/image": jpeg(GREEN)})
    assert pictures_of(project, slides_dir=slides).enlarged("s01").remark == str(problems[1])


def test_without_openslide_the_reason_says_so_and_is_not_kept(project, monkeypatch):
    slides = write_slide(project.parent / "slides" / "s00.tif").parent
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "openslide", None)
        assert refusal(pictures_of(project, slides_dir=slides), "s00").code == "no-openslide"
    assert pictures_of(project, slides_dir=slides).small("s00").size == (2048, 1024)


def test_a_slides_thumbnail_outlives_the_process(project, monkeypatch):
    slides = write_slide(project.parent / "slides" / "s00.tif").parent
    first = pictures_of(project, slides_dir=slides).small("s00")
    cache.forget_all()
    monkeypatch.setitem(sys.modules, "openslide", None)
    assert pictures_of(project, slides_dir=slides).small("s00") == first


def test_without_pictures_the_cards_are_compact_and_the_page_says_why_once(project):
    serve(project)
    page = visit("queries")
    assert not galleries(page)[0]["hasPictures"]
    assert words(page).count("--slides-dir") == 1


def test_an_id_cannot_reach_a_picture_outside_the_folder_or_the_gallery(project):
    thumbnails = write_table(project.parent / "thumbnails" / "note.csv", []).parent
    for path in (thumbnails / "s00.png", thumbnails / "other.png", project.parent / "private.png"):
        Image.new("RGB", (900, 300)).save(path)
    (thumbnails / "linked.png").symlink_to(project.parent / "private.png")
    write_slide(project.parent / "private.tif")
    pictures = pictures_of(project, slides_dir=thumbnails)
    assert opened(pictures.small("s00", 176).data).size == (176, 59)
    for id in ("../private", str(project.parent / "private"), "linked", "a\0b"):
        assert refusal(pictures, id).code == "no-picture"
    serve(project)
    page = visit("queries")
    assert "other" not in [card.sample.id for card in cards(page)]
    assert [picture(page, id).status_code for id in ("s00", "other")] == [200, 404]


@pytest.mark.parametrize("source", ["slide", "thumbnail"])
def test_tiles_that_were_read_above_level_0_are_outlined_at_their_size(project, source):
    corners = np.array([[0, 0], [256, 0], [512, 0], [1280, 512], [1536, 512]])
    coords = np.column_stack([corners, np.tile([64, 64, 1], (5, 1))])
    write_hdf5(project / "artifacts" / "s00.h5", {f"{BAG}/coords": coords})
    group = f"{BAG}/retrieval_representations/r"
    selection = {
        f"{group}/embedding": np.ones((2, 3)),
        f"{group}/additional_data/selected_coords": corners[[1, 3]],
    }
    write_hdf5(project / "artifacts" / "slide_retrieval" / "slide" / "s00.h5", selection)
    (slides := project.parent / "slides").mkdir()
    if source == "slide":
        write_slide(slides / "s00.tif")
    else:
        spec = json.dumps({"downscale_x": 8, "downscale_y": 8})
        write_hdf5(
            project / "artifacts" / "s00.h5",
            {"thumbnail/image": jpeg(RED, (256, 128)), "thumbnail/spec": spec},
        )
    pictures = pictures_of(project, slides_dir=slides)
    tiles = pictures.enlarged("s00").tiles
    assert tiles == [Box(1 / 8, 0, 1 / 8, 1 / 4), Box(5 / 8, 1 / 2, 1 / 8, 1 / 4)]
    assert color(pictures.part("s00", 160, tiles[1]).data) == (BLACK if source == "slide" else RED)


def test_a_patients_tiles_are_those_of_its_present_slides_each_on_its_own(edge, tmp_path):
    shutil.copytree(
        edge / "patient_multi_slide", folder := tmp_path / "copy", copy_function=shutil.copyfile
    )
    run = next(run for run in Workspace(folder).catalog.runs if "yottixel" in run.path)
    folders, name = [folder / "artifacts" / "cohort"], run.manifest.representation_id
    with h5py.File(folders[0] / "slide_retrieval" / "patient" / "P02.h5", "r+") as file:
        group = file[f"{BAG}/retrieval_representations/{name}"]
        (current,) = group.values()
        slides = [each.decode() for each in current["additional_data/source_slide_ids"]]
        del current["additional_data/selected_indices"]
        current["additional_data/selected_indices"] = [0, 3, 4, 5, 8]
        group["members_0/embedding"] = np.ones((1, 3))
        group["members_0/additional_data/source_slide_ids"] = [slides[0].encode()]
    for slide, size in zip(slides, (2, 3, 4), strict=True):
        coords = [[100 * at, size, 256, 256, 0] for at in range(size)]
        write_hdf5(folders[0] / f"{slide}.h5", {f"{BAG}/coords": coords})
    corners = {
        row["slide"]: artifacts.selected_tiles(run, row, folders).corners.tolist()
        for row in run.slide_rows("P02")
    }
    assert list(map(corners.get, slides)) == [[[0, 2]], [[100, 3], [200, 3]], [[0, 4], [300, 4]]]


def test_pathforges_own_tiles_and_pictures_are_read(tissue):
    run_set = run_set_of(tissue / "config.yaml")
    (run,) = (run for run in run_set.runs if "6ce08ce2" in run.path)
    pictures = run_set.pictures(run)
    found = artifacts.representation_of(run, "P002-C1-S1", pictures.artifact_folders)
    assert found.parameters == {"n_clusters": 24, "perc_selected": 1.0}
    whole, file, tiles, _ = pictures.enlarged("P002-C1-S1")
    assert file.kind == "thumbnail"
    corners = np.array(tiles)[:, :2] * whole.size * 4
    np.testing.assert_allclose(corners, found.corners)
    assert len(artifacts.renderings(run, "P002-C1-S1")) == 2


def test_tiles_are_not_drawn_on_a_thumbnail_that_pathforge_shrank(tissue, tmp_path):
    shutil.copytree(tissue / "artifacts", tmp_path / "artifacts", copy_function=shutil.copyfile)
    with h5py.File(tmp_path / "artifacts" / "crc" / "P002-C1-S1.h5", "r+") as file:
        del file["thumbnail/image"]
        file["thumbnail/image"] = jpeg(RED, (1200, 700))
    run_set = run_set_of(tissue / "config.yaml", artifacts_dir=tmp_path / "artifacts")
    (run,) = (run for run in run_set.runs if "6ce08ce2" in run.path)
    assert run_set.pictures(run).enlarged("P002-C1-S1").tiles == []


@pytest.mark.parametrize("url", ["javascript:alert(1)//{slide}", "https://lab.example/slides"])
def test_a_viewer_needs_a_web_address_with_the_slide_in_it(project, url):
    with pytest.raises(ValueError, match="viewer_url"):
        serve(project, viewer_url=url)
