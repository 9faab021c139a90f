"""Drives the workbench in Chromium, for tests and benchmarks."""

from playwright.sync_api import expect

WITHOUT_WEBCODECS = (
    "for (const name of ['VideoDecoder', 'VideoFrame', 'EncodedVideoChunk']) delete window[name]"
)
IN_PAGE = """
const press = (key, shiftKey = false) =>
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true }));
const typeFrame = (frame) => {
  const counter = document.getElementById("frame");
  counter.value = frame;
  counter.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
};
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const until = (condition) => new Promise((resolve) => {
  if (condition()) return resolve();
  const watcher = new MutationObserver(() => condition() && (watcher.disconnect(), resolve()));
  watcher.observe(document.body, { subtree: true, childList: true, attributes: true });
});
const picture = document.getElementById("picture");
const strip = new OffscreenCanvas(16, 1).getContext("2d", { willReadFrequently: true });
strip.imageSmoothingEnabled = false;
const barCode = (source = picture, width = picture.width, height = picture.height) => {
  strip.drawImage(source, 0, Math.round(height / 6), width, 1, 0, 0, 16, 1);
  const { data } = strip.getImageData(0, 0, 16, 1);
  return Array.from({ length: 16 }, (_, bar) => data[bar * 4] > 127).reduce((sum, bit) => 2 * sum + bit, 0);
};
"""


def in_page(page, body, given=None):
    """Runs the body of an asynchronous function, which can use the helpers above and `given`."""
    return page.evaluate(f"async (given) => {{ {IN_PAGE}\n{body} }}", given)


class Workbench:
    def __init__(self, page, url, cookie):
        self.page, self.url = page, url
        page.context.add_cookies([{"name": "replab_session", "value": cookie, "url": url}])

    def open(self, clip_id, rest=""):
        self.page.goto(f"{self.url}/clips/{clip_id}/{rest}")
        return self.shows(clip_id)

    def shows(self, clip_id):
        self.page.wait_for_selector(f'#workbench[data-ready][data-clip="{clip_id}"]')
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def go(self, frame):
        self.page.fill("#frame", str(frame))
        return self.press("Enter").on(frame)

    def on(self, frame):
        expect(self.page.locator("#picture")).to_have_attribute("data-frame", str(frame))
        return self

    def mark(self, frame, *keys):
        return self.go(frame).press(*keys)

    def is_in(self, state):
        expect(self.page.locator("#save-state")).to_have_attribute("data-state", state)
        return self

    def says(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)
        return self

    def answer(self, text):
        self.page.get_by_role("dialog").get_by_role("button", name=text).click()
        expect(self.page.locator("dialog")).to_have_count(0)
        return self
