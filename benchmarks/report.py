"""The report of a long run: the cost of writing it, and of opening and using it in Chromium.

python benchmarks/report.py [--crates 15000] [--keep FOLDER]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from harness import IFALCON, measure
from playwright.sync_api import sync_playwright

import ifalcon
from ifalcon.experiments import bundled

KEYS = {"step": ["ArrowRight"] * 20, "jump": ["End", "Home"] * 3, "surprise": "n" * 10}
KEYS |= {"library": "2", "learning": "4"}


def write(folder, crates):
    domain = ifalcon.parse_domain(bundled.domain_text("warehouse"))
    texts = (bundled.problem_text("warehouse", size) for size in range(3, 9))
    training = ifalcon.learn(ifalcon.parse_problem(text, domain) for text in texts)
    ifalcon.write_library(training.library, folder / "plans")
    (folder / "domain").write_text(bundled.domain_text("warehouse"))
    (folder / "problem").write_text(bundled.problem_text("warehouse", crates))
    commands = {
        "trace": "run domain problem --library plans --fail-rate 0.02 --trace trace",
        "page.html": "report trace --library plans --output page.html",
    }
    for name, words in commands.items():
        code, _, cpu, peak = measure([*IFALCON, *words.split()], folder=folder)
        assert code == 0, words
        size = (folder / name).stat().st_size / 2**20
        print(f"{name}: {size:.1f} MB, in {cpu:.1f} CPU s and {peak:.0f} MB of memory", flush=True)


def use(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        page.goto(path.parent.as_uri())  # So that the report stays in the process being measured.
        session.send("Performance.enable")

        def cpu():
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

        page.goto(path.as_uri(), timeout=0)
        print(f"opening {page.text_content('#total')} steps: {cpu():.2f} CPU s")
        for name, keys in KEYS.items():
            start = cpu()
            for key in keys:
                page.keyboard.press(key)
                end = cpu()
            print(f"{name}: {1000 * (end - start) / len(keys):.0f} CPU ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crates", type=int, default=15_000)
    parser.add_argument("--keep", type=Path, help="a folder for the trace and the page")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        write(folder, arguments.crates)
        use(folder / "page.html")
