"""The workbench in Chromium: key to picture against seeking the original, the next clip, and 2,000 marks."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support.chromium import launch_chromium
from tests.support.installation import Api, Installation
from tests.support.workbench_page import WITHOUT_WEBCODECS, Workbench, in_page

PERIOD, TIMES, RATE = 600, 30, 30  # a bar code shows the frame's number modulo the period
DEEP, STEPS, KEY_REPEAT, QUEUED = 15_000, 150, 1 / 30, 12

# Both sides are timed from the key's own time stamp until the picture's pixels have been read back.
WATCH_WORKBENCH = """
const pressed = [];
window.steps = [];
addEventListener("keydown", (event) => event.key.startsWith("Arrow") && pressed.push(event.timeStamp), true);
new MutationObserver(() => steps.push([barCode(), performance.now() - pressed[steps.length]]))
  .observe(picture, { attributeFilter: ["data-frame"] });
"""
WATCH_ORIGINAL = """
const video = document.createElement("video");
Object.assign(video, { src: given.url, muted: true, preload: "auto" });
let frame = given.frame;
const seek = () => new Promise((resolve) => {
  video.onseeked = resolve;
  video.currentTime = (frame + 0.5) / given.rate;
});
await seek();
window.steps = [];
addEventListener("keydown", async ({ key, timeStamp }) => {
  frame += key === "ArrowRight" ? 1 : -1;
  await seek();
  steps.push([barCode(video, video.videoWidth, video.videoHeight), performance.now() - timeStamp]);
});
"""
AFTER_STEP = """(count) => new Promise(function look(done) {
  if (steps.length >= count) done();
  else setTimeout(look, 4, done);
})"""
TIME_NEXT_CLIP = """
const page = document.getElementById("workbench");
const [before, started] = [page.dataset.clip, performance.now()];
press("Enter");
await until(() => page.dataset.clip !== before && "ready" in page.dataset);
return performance.now() - started;
"""
TIME_KEYS = """
const times = [];
for (const key of given) {
  await new Promise(requestAnimationFrame);
  await sleep(40);
  const started = performance.now();
  press(key);
  await new Promise(requestAnimationFrame);
  await sleep(0);
  times.push(performance.now() - started);
}
return times;
"""


def step(page, key, first):
    """At the pace of a held key, but never ahead of the picture. Gives each step's milliseconds."""
    done = page.evaluate("steps.length")
    for number in range(1, STEPS + 1):
        started = time.perf_counter()
        page.keyboard.press(key)
        page.evaluate(AFTER_STEP, done + number)
        time.sleep(max(0, started + KEY_REPEAT - time.perf_counter()))
    codes, times = np.array(page.evaluate("steps")[done:]).T
    expected = (first + np.arange(1, STEPS + 1) * (1 if key == "ArrowRight" else -1)) % PERIOD
    return times, int((codes != expected).sum())


def both_ways(page, title, baseline=None):
    found = {}
    # Back first: after going forward, the way back would be all cached.
    for way, key, first in (("back", "ArrowLeft", DEEP), ("forward", "ArrowRight", DEEP - STEPS)):
        times, wrong = step(page, key, first)
        median, found[way] = np.percentile(times, [50, 95])
        ratio = f", {baseline[way] / found[way]:.0f}× as fast (target 5×, and 17 ms)" if baseline else ""
        print(f"{title}, {way}: median {median:.1f} ms, p95 {found[way]:.1f} ms, {wrong} wrong{ratio}")
    return found


def key_to_picture(new_bench, clips):
    bench = new_bench()
    bench.page.goto(f"{bench.url}/")
    in_page(
        bench.page,
        WATCH_ORIGINAL,
        {"url": f"/api/clips/{clips['plain']}/media/original/", "frame": DEEP, "rate": RATE},
    )
    baseline = both_ways(bench.page, "Seeking the original")
    bench.page.close()
    for title, script, clip in (
        ("Workbench", "", "plain"),
        ("Workbench with 2,000 marks", "", "crowded"),
        ("Workbench without WebCodecs", WITHOUT_WEBCODECS, "plain"),
    ):
        bench = new_bench(script).open(clips[clip], f"?frame={DEEP}")
        time.sleep(1)  # as a person takes to look
        in_page(bench.page, WATCH_WORKBENCH)
        both_ways(bench.page, title, baseline)
        bench.page.close()


def next_clip(bench, queue):
    bench.open(queue[0])
    times = []
    for _ in queue[1:]:
        bench.press("a").is_in("saved")
        time.sleep(2)
        times.append(in_page(bench.page, TIME_NEXT_CLIP))
    print(f"Next clip: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")
    bench.page.close()


def timeline(bench, clips):
    browser = bench.page.context.new_cdp_session(bench.page)
    browser.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_seconds():
        return next(
            one["value"]
            for one in browser.send("Performance.getMetrics")["metrics"]
            if one["name"] == "TaskDuration"
        )

    for title, clip in (("1 mark", "plain"), ("2,000 marks", "crowded")):
        bench.open(clips[clip], f"?frame={DEEP - 3}").press("2").is_in("saved")
        for doing, keys in (("zoom", "++++++---0" * 6), ("nudge", ".," * 30)):
            before = busy_seconds()
            median, p95 = np.percentile(in_page(bench.page, TIME_KEYS, list(keys)), [50, 95])
            work = (busy_seconds() - before) / len(keys) * 1000
            print(
                f"Timeline, {title}, {doing}: median {median:.0f} ms, p95 {p95:.0f} ms, {work:.1f} ms of CPU"
            )


def main(installation):
    seeding = f"seed({PERIOD}, {TIMES}, {QUEUED})"
    code = f"import json; from benchmarks.workbench_clip import seed; print(json.dumps({seeding}))"
    clips = json.loads(installation.python(code))
    installation.serve("--no-workers")
    kinds = ("start", "pose1", "pose2")
    marks = [{"kind": kinds[number % 3], "frame": number * 9} for number in range(2000)]
    Api(installation, clips["token"]).json(
        "PUT", f"clips/{clips['crowded']}/annotation/", json={"version": 0, "marks": marks}
    )
    with launch_chromium() as browser:

        def new_bench(script=""):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.add_init_script(script or ";")
            return Workbench(page, installation.url, clips["cookie"])

        key_to_picture(new_bench, clips)
        next_clip(new_bench(), clips["queue"])
        timeline(new_bench(), clips)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(Path(home))
        try:
            main(installation)
        finally:
            installation.close()
