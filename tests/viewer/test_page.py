"""Screenshot tests of the viewer page in headless Chromium."""

import io
import queue
import shutil
import webbrowser
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from dataset_spec import open_dataset
from dataset_spec.classes import PALETTE

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
WIDTH, HEIGHT = 161, 91
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(require_dependency):
    path = require_dependency(next(filter(None, map(shutil.which, BROWSERS)), None), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_viewer(browser, start_viewer):
    """On teardown, asserts that the page raised no error and sent requests only to its own server."""
    page, errors, requested_urls, server_urls = browser.new_page(viewport={"width": 1200, "height": 700}), [], [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requested_urls.append(request.url))

    def open_page(root, url_fragment):
        viewer = start_viewer(root)
        server_urls.append(f"http://127.0.0.1:{viewer.server_port}/")
        page.goto(f"{server_urls[-1]}?token={viewer.token}#{url_fragment}")
        return page

    yield open_page
    page.close()
    assert errors == []
    assert requested_urls and all(url.startswith(tuple(server_urls)) for url in requested_urls)


def get_screen_point(page, column, row):
    box = page.locator("#picture").bounding_box()
    scale = min(box["width"] / WIDTH, box["height"] / HEIGHT)
    return (
        box["x"] + box["width"] / 2 + (column + 0.5 - WIDTH / 2) * scale,
        box["y"] + box["height"] / 2 + (row + 0.5 - HEIGHT / 2) * scale,
    )


def take_screenshot(page, selector="body"):
    return np.asarray(Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB"))


def sample_screen_pixels(page):
    """The screenshot's colour at the centre of each pixel of the frame."""
    x, y = get_screen_point(page, np.arange(WIDTH), np.arange(HEIGHT))
    return take_screenshot(page)[y.astype(int)[:, None], x.astype(int)]


def wait_for_frame(page, index):
    expect(page.locator("#clock")).to_contain_text(f"frame {index},")


def test_wipe_divides_clear_and_weather_images(open_viewer, labelled_dataset):
    page, frame = open_viewer(labelled_dataset, "sequence=港&frame=1"), open_dataset(labelled_dataset)[21]
    wait_for_frame(page, 1)
    for split in (80, 30):
        screen_pixels = sample_screen_pixels(page)[10:]
        np.testing.assert_array_equal(screen_pixels[:, : split - 2], frame.rgb[10:, : split - 2])
        np.testing.assert_array_equal(screen_pixels[:, split + 3 :], frame.weather["Wall"].image[10:, split + 3 :])
        page.mouse.click(*get_screen_point(page, 30, 40))
    assert take_screenshot(page, "#statistics").std() > 20


def test_overlays_boxes_and_pixel_readout_match_frame(open_viewer, labelled_dataset):
    page, frame = (
        open_viewer(labelled_dataset, "sequence=main&frame=3&condition=&overlay=semantic"),
        open_dataset(labelled_dataset)[5],
    )
    wait_for_frame(page, 3)
    page.locator("#opacity").fill("100")
    overlay_pixels = sample_screen_pixels(page)
    np.testing.assert_array_equal(overlay_pixels, PALETTE[frame.semantic])
    before = take_screenshot(page, "#picture")
    page.select_option("#boxes", "2D")
    rows, columns = np.nonzero(cv2.absdiff(take_screenshot(page, "#picture"), before).any(axis=2))
    x1, y1 = np.max([record.box_2d[2:] for record in frame.objects if record.box_2d], axis=0)
    origin = page.locator("#picture").bounding_box()
    corner = columns.max() + origin["x"], rows.max() + origin["y"]
    np.testing.assert_allclose(corner, get_screen_point(page, x1 - 0.5, y1 - 0.5), atol=2)

    page.select_option("#condition", "high")
    page.mouse.move(*get_screen_point(page, 110, 58))
    ray = np.linalg.norm(np.linalg.inv(frame.intrinsics) @ (110, 58, 1)) * frame.depth[58, 110]
    flow = "{:.2f}, {:.2f}".format(*frame.flow[58, 110])
    values = [
        "110, 58",
        f"{frame.depth[58, 110]:.2f} m",
        f"{ray:.2f} m",
        f"{0.05 ** (ray / 150):.3f}",
        "car",
        "1",
        flow,
    ]
    expect(page.locator("dd")).to_have_text(values)
    page.mouse.move(*get_screen_point(page, 150, 2))
    expect(page.locator("dd").nth(1)).to_have_text("infinite (sky)")


def test_scrubbing_and_playback_update_frame_and_map(open_viewer, labelled_dataset):
    page = open_viewer(labelled_dataset, "sequence=main&condition=")
    wait_for_frame(page, 0)
    page.wait_for_load_state("networkidle")
    initial_map = take_screenshot(page, "#map")
    middle_row = initial_map[len(initial_map) // 2]
    # The camera is in the middle. The road runs east from it, to a wall after 20 m.
    assert [middle_row[len(middle_row) // 2 + step].tolist() for step in (0, 65)] == [[0, 80, 208], [168, 168, 168]]
    page.locator("#scrub").fill("17")
    wait_for_frame(page, 17)
    np.testing.assert_array_equal(sample_screen_pixels(page), open_dataset(labelled_dataset)[19].rgb)
    assert (take_screenshot(page, "#map") != initial_map).any()
    page.locator("h1").click()
    page.keyboard.press("ArrowLeft")
    wait_for_frame(page, 16)
    assert "frame=16" in page.url
    page.keyboard.press("Space")
    expect(page.locator("#clock")).not_to_contain_text("frame 16,")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#play")).to_have_text("Play")


def test_missing_file_shows_error_and_dataset_name_is_escaped(open_viewer, labelled_dataset, tmp_path):
    root = shutil.copytree(labelled_dataset, tmp_path / "<img src=x onerror=fail()>")
    for name in ("rgb/000001.png", "map.svg"):
        (root / "main" / name).unlink()
    page = open_viewer(root, "sequence=main&frame=1")
    expect(page.locator("#problem")).to_contain_text("000001.png is missing")
    expect(page.locator("h1")).to_have_text(root.name)
    page.locator("#scrub").fill("2")
    wait_for_frame(page, 2)
    expect(page.locator("#problem")).to_be_hidden()


def test_token_stays_out_of_the_browser_command_and_referer(browser, start_viewer, labelled_dataset, monkeypatch):
    viewer, opened_urls, requests = start_viewer(labelled_dataset), queue.Queue(), []
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setattr(webbrowser, "open", opened_urls.put)
    viewer.open_in_browser(viewer.get_url("main"))
    url = opened_urls.get(timeout=30)
    redirect_path = Path.from_uri(url)
    assert viewer.token not in url
    assert [path.stat().st_mode & 0o077 for path in (redirect_path, redirect_path.parent)] == [0, 0]
    with browser.new_page() as page:
        page.on("request", lambda request: requests.append(request))
        page.goto(url)
        expect(page.locator("#clock")).to_contain_text("frame 0,")
        assert any("rgb.png" in request.url for request in requests)
        assert not any(request.headers.get("referer") for request in requests)
        assert page.context.cookies() == []
    viewer.server_close()
    assert not redirect_path.parent.exists()
