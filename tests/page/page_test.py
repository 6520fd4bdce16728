"""report.html as a reader meets it. Usage: page_test.py MICAFUZZ AVR_GCC [TEST...]"""
import functools
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import types
import unittest

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

import programs
from browser import Browser, contrast, luminance

MICAFUZZ, AVR_GCC = os.path.abspath(sys.argv[1]), sys.argv[2]
LEVELS = ["physical", "shifted", "armed", "any"]
PHONE = 390


def setUpModule():
    global browser, scratch
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    scratch = pathlib.Path(folder.name)
    (scratch / "my tools").mkdir()
    (scratch / "my tools/micafuzz").symlink_to(MICAFUZZ)
    browser = Browser()
    unittest.addModuleCleanup(browser.driver.quit)


def run(*words):
    return subprocess.run(words, cwd=scratch, capture_output=True, text=True, errors="replace")


def compiled(name, source):
    (scratch / f"{name}.c").write_text("#include <avr/interrupt.h>\n#include <stdlib.h>" + source)
    subprocess.run([AVR_GCC, "-mmcu=atmega128", "-Os", "-gdwarf-4", f"{name}.c", "-o", f"{name}.elf"],
                   cwd=scratch, check=True)
    return f"{name}.elf"


def fuzz(out, *words):
    outcome = run("my tools/micafuzz", "fuzz", *words, "--jobs", "1", f"--out={out}")
    assert outcome.returncode in (0, 1), outcome.stdout + outcome.stderr
    report = json.loads((scratch / out / "report.json").read_text())
    return types.SimpleNamespace(page=scratch / out / "report.html", report=report, output=outcome.stdout)


@functools.cache
def mixed():
    """Whatever order the search finds them in, the campaign goes on with the least likely failure first."""
    words = [compiled("mixed", programs.MIXED), "--time", "10ms", "--runs", "600", "--assume", "any", "--resume"]
    report = fuzz("mixed", *words).report
    report["findings"].sort(key=lambda finding: -LEVELS.index(finding["assumes"]))
    (scratch / "mixed/report.json").write_text(json.dumps(report))
    return fuzz("mixed", *words)


@functools.cache
def nesting():
    return fuzz("nesting", compiled("nesting", programs.NESTING), "--time", "50ms", "--runs", "2")


@functools.cache
def network():
    quiet = compiled("quiet", programs.QUIET)
    return fuzz("-net\twork's\\", quiet, quiet, compiled("diver", programs.RECURSING), "--time", "1ms", "--runs", "2")


@functools.cache
def marked_up():
    name = programs.MARKUP.replace("/", "") + "W" * 100
    image = compiled(name, programs.MARKED_UP)
    # avr-objcopy would end the new name at a space.
    symbol = programs.MARKUP.replace(" ", "/") + "W" * 100
    subprocess.run([AVR_GCC.removesuffix("gcc") + "objcopy", "--redefine-sym", f"count=v{symbol}",
                    "--redefine-sym", f"main=f{symbol}", image], cwd=scratch, check=True)
    campaign = fuzz("it's  $HOME <b>", image, "--time", "1ms", "--runs", "20")
    campaign.image, campaign.variable = image, f"v{symbol}"
    return campaign


def pick(name):
    Select(browser.all(".flow select")[0]).select_by_visible_text(name)


class Findings(unittest.TestCase):
    def test_what_can_happen_in_the_field_comes_first(self):
        levels = [finding["assumes"] for finding in mixed().report["findings"]]
        self.assertEqual((levels[0], levels[-1]), ("any", "physical"))
        browser.show(mixed().page)
        verdicts = browser.texts("article.failure .level")
        self.assertEqual(verdicts[0], "Can happen in the field")
        self.assertEqual(verdicts[-1], "Seen only with a spurious interrupt")
        self.assertIn("lost-update of pulses", browser.texts("article h3")[0])
        self.assertEqual(browser.texts(".findings a"), browser.texts("article h3"))

    def test_levels_that_were_not_searched_are_named(self):
        browser.show(nesting().page)
        browser.unfold()
        self.assertEqual(["Not searched" in text for text in browser.texts(".levels dd")], [False, False, True, True])

    def test_a_warning_has_its_story(self):
        browser.show(mixed().page)
        story = mixed().report["warnings"][0]["story"]
        self.assertGreater(len(story), 2)
        self.assertEqual([int(text.split()[-1]) for text in browser.texts("#w1 .story li")],
                         [step["cycle"] for step in story])
        self.assertIn("TIMER0_OVF_vect", browser.texts("#w1 .lane code"))
        self.assertRegex(" ".join(browser.texts("#w1 .involved")), r"PORTB = clock.ticks; \d+ read")

    def test_steps_and_the_fix_stand_beside_their_lines(self):
        browser.show(mixed().page)
        lines = "\n".join(browser.texts("#f1 .involved"))
        self.assertRegex(lines, r"\+\+pulses; } \d+ wrote")
        self.assertRegex(lines, r"taken = pulses; \d+ read .* Fix: make lines 18 to 19 atomic")

    def test_a_pin_lies_on_the_handler_that_took_its_step(self):
        browser.show(mixed().page)
        step = next(text.split()[0] for text in browser.texts("#f1 .story li") if "INT4_vect at" in text)
        pin = next(each for each in browser.all("#f1 .pin") if each.text == step).rect
        bar = browser.all("#f1 .handler path:not(.waiting)")[browser.texts("#f1 .handler code").index("INT4_vect")].rect
        self.assertTrue(bar["x"] < pin["x"] < bar["x"] + bar["width"], (bar, pin))

    def test_a_timeline_labels_every_handler_and_folds_repeats(self):
        browser.show(nesting().page, PHONE)
        self.assertEqual(browser.texts(".lane code"), ["main", "TIMER0_OVF_vect", "TIMER2_OVF_vect"])
        self.assertRegex(browser.texts(".lane")[1], r"\d{3} times nested \d{3} deep")
        self.assertLess(browser.all(".timeline")[0].rect["height"], 300)

    def test_the_mote_that_failed_is_named(self):
        browser.show(network().page)
        self.assertEqual(browser.texts("h1"), ["3 motes: quiet.elf, diver.elf"])
        self.assertIn("diver.c:3 in dive on mote 2, which runs diver.elf", browser.texts("#f1 dd"))

    def test_a_cut_stack_is_marked(self):
        browser.show(network().page)
        self.assertEqual(browser.texts("#f1 .frame")[6:], ["... 15 more frames ..."])

    def test_each_replay_command_runs_where_fuzz_did(self):
        for campaign in mixed(), network(), marked_up():
            browser.show(campaign.page)
            headlines = browser.texts("article h3")
            commands = [each.get_property("innerText") for each in browser.all("article kbd")]
            self.assertEqual(len(commands), len(campaign.report["findings"] + campaign.report["warnings"]))
            for headline, command in zip(headlines, commands):
                with self.subTest(command):
                    severity, _, kind = headline.split()[:3]
                    replay = run("bash", "-c", command)
                    self.assertEqual(replay.returncode, int(severity == "Failure"), replay.stderr)
                    self.assertIn(f"{severity.lower()}: {kind}", replay.stdout + replay.stderr)


class Coverage(unittest.TestCase):
    def test_the_one_figure_for_branches_is_that_of_the_terminal(self):
        browser.show(mixed().page)
        browser.unfold()
        figure = r"\d+ of \d+ branch|branch\w* \d+ of \d+"
        self.assertEqual(re.findall(figure, browser.texts("body")[0]), [re.search(figure, mixed().output)[0]])

    def test_the_source_shows_what_was_reached_and_struck(self):
        browser.show(mixed().page)
        browser.unfold()
        lines = {kind: "\n".join(browser.texts(f".file .{kind}")) for kind in ("reached", "partly", "unreached")}
        self.assertRegex(lines["reached"], r"(?m)// before interrupts are on$")
        self.assertRegex(lines["reached"], r"pulses = 0; struck by INT4")
        self.assertRegex(lines["reached"], r"pause\(\); struck by")
        self.assertIn("if (mode == 7)", lines["partly"])
        self.assertIn("in no mode that is ever set", lines["unreached"])
        self.assertIn("after the end", lines["unreached"])

    def test_each_image_shows_its_own_reach_even_beyond_the_sample(self):
        quiet, late = compiled("quiet", programs.QUIET), compiled("late", programs.LATE)
        browser.show(fuzz("late", quiet, quiet, late, "--time", "2s", "--runs", "1").page)
        browser.unfold()
        self.assertIn("if (PORTB) PORTC = 1", "\n".join(browser.texts(".file .partly")))
        self.assertRegex("\n".join(browser.texts(".file .reached")), r"(?s)// in the callee.*// after its return")
        self.assertIn("// not taken", "\n".join(browser.texts(".file .unreached")))

    def test_arrows_lead_from_cause_to_effect(self):
        browser.show(mixed().page)
        pick("INT4_vect")
        self.assertRegex("\n".join(browser.texts(".in .arrows > li")), r"main 1 of 1 block seen struck by")
        pick("main")
        self.assertIn("struck by INT4_vect 1 of 1 block seen", browser.texts(".out .arrows > li"))
        pick("pulses")
        self.assertRegex("\n".join(browser.texts(".in .arrows > li")), r"INT4_vect at mixed.c:5 .* writes")
        self.assertRegex("\n".join(browser.texts(".out .arrows > li")), r"read by main at mixed.c:18")
        self.assertEqual(browser.texts(".picked > code"), ["pulses"])


class Access(unittest.TestCase):
    def test_nothing_is_wider_than_a_phone(self):
        for campaign in mixed(), nesting(), network(), marked_up():
            browser.show(campaign.page, PHONE)
            browser.unfold()
            for option in browser.all("option"):
                option.click()
                self.assertEqual(browser.page_width(), PHONE)
                self.assertEqual([text for text, right, *_ in browser.drawn_texts() if right > PHONE], [])

    def test_all_text_has_contrast_in_light_and_dark(self):
        for scheme in "light", "dark":
            browser.show(mixed().page, scheme=scheme)
            browser.unfold()
            paper = browser.all("body")[0].value_of_css_property("background-color")
            self.assertEqual(luminance(paper) < 0.1, scheme == "dark")
            samples = {(colour, behind): text for text, _, colour, behind in browser.drawn_texts()}
            self.assertGreater(len(samples), 10)
            self.assertEqual({pair: text for pair, text in samples.items() if contrast(*pair) < 4.5}, {})
            for shape in browser.all(".lane svg, polyline"):
                self.assertGreater(contrast(shape.value_of_css_property("stroke"), paper), 3)

    def test_the_keyboard_follows_a_link_opens_a_file_and_picks_a_handler(self):
        browser.show(mixed().page)
        browser.press(Keys.TAB, Keys.TAB, Keys.ENTER)
        self.assertEqual(browser.all(":target"), browser.all("#f2"))
        self.assertEqual(browser.texts(".file .unreached"), [])
        for _ in range(20):
            focused = browser.press(Keys.TAB)
            self.assertEqual(focused.value_of_css_property("outline-style"), "solid")
            if focused.tag_name == "select":
                break
            browser.press(Keys.ENTER)
        self.assertNotEqual(browser.texts(".file .unreached"), [])
        browser.press(Keys.HOME)
        self.assertEqual(browser.texts(".picked > code"), ["INT4_vect"])
        browser.press(Keys.DOWN)
        self.assertEqual(browser.texts(".picked > code"), ["TIMER0_OVF_vect"])
        self.assertIn("main", browser.press(Keys.TAB).text)

    def test_names_and_source_stay_text(self):
        campaign = marked_up()
        browser.show(campaign.page)
        browser.unfold()
        self.assertEqual(browser.all("img, xmp, script, [src], [href]:not([href^='#'])"), [])
        self.assertEqual(browser.driver.title, f"{campaign.image} - micafuzz")
        self.assertEqual(browser.texts("h1"), [campaign.image])
        self.assertIn(campaign.variable, browser.texts("#f1 h3")[0])
        for listing in "#f1 .listing", ".file":
            self.assertIn(f"// {programs.MARKUP}", " ".join(browser.texts(listing)))
        browser.all("option")[-1].click()
        self.assertEqual(browser.texts(".picked > code"), [campaign.variable])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
