"""Headless Chromium, and what it can measure of a page."""
import os
import re
import shutil
import sys

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage"]


def on_path(program):
    return shutil.which(program) or sys.exit(f"{program} is not on PATH; scripts/test installs it")


def luminance(colour):
    """As WCAG 2 defines it, of "rgb(1, 2, 3)"."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(one, other):
    darker, lighter = sorted([luminance(one), luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = on_path("chromium")
        # As root, Chromium does not start with its sandbox.
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(on_path("chromedriver")), options=options)

    def show(self, page, width=1200, scheme="light"):
        command = self.driver.execute_cdp_cmd
        command("Emulation.setDeviceMetricsOverride", dict(width=width, height=800, deviceScaleFactor=1, mobile=False))
        command("Emulation.setScrollbarsHidden", dict(hidden=True))
        command("Emulation.setEmulatedMedia", dict(features=[dict(name="prefers-color-scheme", value=scheme)]))
        self.driver.get(page.as_uri())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of the elements that can be seen, each on one line."""
        return [" ".join(text.split()) for text in (each.text for each in self.all(selector)) if text]

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()
        return self.driver.switch_to.active_element

    def unfold(self):
        command = self.driver.execute_cdp_cmd
        root = command("DOM.getDocument", {})["root"]["nodeId"]
        for node in command("DOM.querySelectorAll", dict(nodeId=root, selector="details"))["nodeIds"]:
            command("DOM.setAttributeValue", dict(nodeId=node, name="open", value=""))

    def drawn_texts(self):
        """For each piece of text that is laid out: it, its right edge, its colour and the colour behind it."""
        snapshot = self.driver.execute_cdp_cmd("DOMSnapshot.captureSnapshot",
                                               dict(computedStyles=["color", "background-color"]))
        strings, document = snapshot["strings"], snapshot["documents"][0]
        layout, parents = document["layout"], document["nodes"]["parentIndex"]
        styles = {node: [strings[each] for each in style] for node, style in zip(layout["nodeIndex"], layout["styles"])}
        for node, text, (left, _, width, _) in zip(layout["nodeIndex"], layout["text"], layout["bounds"]):
            if text < 0 or not strings[text].strip():
                continue
            behind = parents[node]
            while not styles.get(behind) or styles[behind][1] == "rgba(0, 0, 0, 0)":
                behind = parents[behind]
                assert behind >= 0, f"nothing gives {strings[text]!r} a background"
            yield strings[text], left + width, styles[node][0], styles[behind][1]

    def page_width(self):
        return self.driver.execute_cdp_cmd("Page.getLayoutMetrics", {})["cssContentSize"]["width"]
