"""A tab of Chromium or of stock Firefox, behind the few actions that a person has. All input is real."""

import shutil
import time
from contextlib import contextmanager

from tests.report.site.browser import chromium

PATIENCE_S = 120
BETWEEN_TAPS_MS = 150


def eventually(read, holds=bool):
    deadline = time.monotonic() + PATIENCE_S
    while not holds(value := read()):
        assert time.monotonic() < deadline, f"It is still {value!r}"
        time.sleep(0.05)
    return value


def _control(text):
    return f"(//main//*[self::a or self::button or self::summary][starts-with(., '{text}')])[1]"


class Tab:
    def open(self, index, fragment=""):
        self.go_to("about:blank")
        self.go_to(index.as_uri() + fragment)
        eventually(self.text)

    def text(self):
        return self.evaluate("document.querySelector('main')?.innerText ?? ''")

    def shows(self, *phrases):
        eventually(self.text, lambda text: all(phrase in text for phrase in phrases))

    def click(self, text, times=1):
        self.shows(text)
        self.wait_for_page()
        self.click_at(_control(text), times)
        self.wait_for_page()

    def double_tap(self, text):
        """The second tap comes late enough to land on the next screen."""
        self.shows(text)
        self.wait_for_page()
        self.double_tap_at(_control(text))
        self.wait_for_page()

    def wait_for_page(self):
        """The page ignores a click on a screen that is being replaced."""
        self.evaluate("window.inTurn(() => true)")


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page, self.go_to, self.evaluate = page, page.goto, page.evaluate

    def press(self, keys):
        self.page.keyboard.type(keys)

    def hold(self, key):
        for _ in range(5):
            self.page.keyboard.down(key)
        self.page.keyboard.up(key)

    def click_at(self, xpath, times):
        self.page.locator(f"xpath={xpath}").click(click_count=times, delay=60)

    def double_tap_at(self, xpath):
        """Each tap states its time, so that a busy machine cannot make two single taps of them."""
        box = self.page.locator(f"xpath={xpath}").bounding_box()
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        session, start = self.page.context.new_cdp_session(self.page), time.time()
        for at in (start, start + BETWEEN_TAPS_MS / 1000):
            for kind, points in (("touchStart", [point]), ("touchEnd", [])):
                session.send(
                    "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": at}
                )
            time.sleep(BETWEEN_TAPS_MS / 1000)
            self.wait_for_page()

    def fill(self, selector, text):
        self.page.locator(selector).fill(text)

    def choose_file(self, path):
        self.page.locator("[type=file]").set_input_files(path)

    def save(self, text, folder):
        with self.page.expect_download() as download:
            self.click(text)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path


class FirefoxTab(Tab):
    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.go_to = driver, downloads, driver.navigate

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def press(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def hold(self, key):
        keyboard = self.driver.actions.sequence("key", "keyboard")
        for _ in range(5):
            keyboard.key_down(key)
        keyboard.key_up(key).perform()

    def click_at(self, xpath, times):
        element = self.driver.find_element("xpath", xpath)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", [element])
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=element)
        for _ in range(times):
            mouse.click().pause(60)
        mouse.perform()
        self.driver.actions.release()  # or the next click would count as one more of these

    def double_tap_at(self, xpath):
        finger = self.driver.actions.sequence("pointer", "finger", {"pointerType": "touch"})
        finger.pointer_move(0, 0, origin=self.driver.find_element("xpath", xpath))
        finger.click().pause(BETWEEN_TAPS_MS).click().perform()
        self.driver.actions.release()

    def fill(self, selector, text):
        self.driver.find_element("css selector", selector).send_keys(text)

    def choose_file(self, path):
        self.fill("[type=file]", str(path))

    def save(self, text, folder):
        self.click(text)
        # Firefox makes an empty file first, and then moves the finished one over it.
        (path,) = eventually(lambda: [one for one in self.downloads.glob("*.csv") if one.stat().st_size])
        return path.replace(folder / path.name)


@contextmanager
def chromium_tab(folder):
    with chromium() as browser:
        page, problems = browser.new_page(), []
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", lambda error: problems.append(error))
        yield ChromiumTab(page)
        assert problems == []


@contextmanager
def firefox_tab(folder):
    """Playwright drives only its own patched Firefox, so this uses Mozilla's driver."""
    from marionette_driver.marionette import Marionette

    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        raise SystemExit("Firefox is not on PATH. Install it, for example with `apt install firefox-esr`.")
    (downloads := folder / "downloads").mkdir()
    prefs = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        # Automation must leave this on. It is what gives each file its own storage in a user's Firefox.
        "security.fileuri.strict_origin_policy": True,
    }
    log = str(folder / "firefox.log")
    driver = Marionette(bin=program, port=0, headless=True, prefs=prefs, workspace=str(folder), gecko_log=log)
    try:
        driver.start_session()
        yield FirefoxTab(driver, downloads)
    finally:
        driver.cleanup()
