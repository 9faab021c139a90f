import random
from urllib.parse import urlsplit

import pytest

from tests.support.firefox import FIREFOX, FirefoxTab, launch_firefox
from tests.support.videos import VARIABLE, frame_times
from tests.support.workbench_page import WITHOUT_WEBCODECS, in_page

LAST = 599
COUNT_DECODES = """
window.decoded = 0;
const decode = VideoDecoder.prototype.decode;
VideoDecoder.prototype.decode = function (chunk) { decoded++; return decode.call(this, chunk); };
"""
# The mark's key follows the move at once, before its picture can have come.
MOVE_AND_MARK = """
const toast = document.getElementById("toast");
const seen = [];
await until(() => "ready" in document.getElementById("workbench").dataset || toast.textContent);
if (toast.textContent) throw new Error(toast.textContent);
const markAndLook = async () => {
  toast.replaceChildren();
  press("1");
  await until(() => toast.textContent);
  seen.push([barCode(), Number(toast.textContent.split(" ").pop())]);
};
for (const [key, shift] of given.moves) {
  if (typeof key === "number") typeFrame(key);
  else press(key, shift);
  await markAndLook();
}
for (const key of given.speeds) {
  press("Home");
  press(key);
  press(" ");
  for (let left = 25; left; left--) {
    const before = picture.dataset.frame;
    await until(() => picture.dataset.frame !== before || !document.querySelector(".playing"));
    if (!document.querySelector(".playing")) press(" ");
    await sleep(left % 7 * 3);
    await markAndLook();
  }
}
press("End");
return seen;
"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not FIREFOX:
        pytest.skip("needs Firefox")
    with launch_firefox(tmp_path_factory.mktemp("firefox")) as send:
        yield send


@pytest.fixture(params=["Chromium", "Firefox"])
def tab(request, served):
    """Signed in as the owner."""
    if request.param == "Chromium":
        yield request.getfixturevalue("bench").page
        return
    tab = FirefoxTab(request.getfixturevalue("firefox"))
    tab.add_cookie(
        "replab_session", served.people["owner"]["cookie"], urlsplit(served.installation.url).hostname
    )
    yield tab
    tab.close()


@pytest.mark.browser
@pytest.mark.parametrize("rate", ["constant", "variable"])
@pytest.mark.parametrize("webcodecs", [True, False])
def test_the_frame_on_screen_is_the_frame_stored(tab, served, lab, server, rate, webcodecs):
    """250 for each rate, so 500 with WebCodecs and 500 without, in each browser."""
    tab.add_init_script(COUNT_DECODES + ("" if webcodecs else WITHOUT_WEBCODECS))
    clip, dice = getattr(lab, rate), random.Random(rate)
    moves, frames = [], []
    for frame in [0, LAST, *dice.sample(range(LAST), 73)]:
        key, leap = dice.choice(["ArrowLeft", "ArrowRight"]), dice.random() < 0.3
        step = (10 if leap else 1) * (1 if key == "ArrowRight" else -1)
        moves += [(frame, False), (key, leap)]
        frames += [frame, min(max(frame + step, 0), LAST)]

    tab.set_viewport_size({"width": 400, "height": 300})  # painting takes most of this test's time
    tab.goto(f"{served.installation.url}/clips/{clip}/")
    seen = in_page(tab, MOVE_AND_MARK, {"moves": moves, "speeds": ["Home", "]", "]", "]"]})

    assert len(seen) == 250
    assert [on_screen for on_screen, _ in seen] == [marked for _, marked in seen]
    assert [on_screen for on_screen, _ in seen[:150]] == frames
    assert len({on_screen for on_screen, _ in seen[150:]}) > 25, "the clip did not play"
    server.gets(clip, sorted({(on_screen, "pose1") for on_screen, _ in seen}))
    assert (tab.evaluate("() => decoded") > 0) == webcodecs


def test_the_counter_stands_beside_the_true_time_of_a_variable_rate_clip(bench, lab):
    bench.open(lab.variable, "?frame=412").on(412)
    bench.says("#time", f"0:{frame_times(600, VARIABLE)[412]:06.3f}")


def test_a_decoder_that_fails_gives_way_to_video_elements(bench, lab, page):
    page.add_init_script("VideoDecoder.prototype.flush = () => Promise.reject(new DOMException('broken'))")
    bench.open(lab.variable).go(301)
    assert in_page(page, "return barCode()") == 301
