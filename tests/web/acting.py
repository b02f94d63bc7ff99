"""What a person does on the page."""

from itertools import combinations

from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
DROP = """(area, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  area.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def drop(page, name, text):
    page.get_by_text("Drop an edge list").evaluate(DROP, [name, text])


def tab_to(page, target):
    target.wait_for()
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"The keyboard cannot reach {target}.")


def assert_it_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def assert_apart(marks):
    boxes = marks.evaluate_all("all => all.map((each) => each.getBoundingClientRect().toJSON())")
    assert len(boxes) > 1
    for pair in combinations(boxes, 2):
        sides = (("left", "right"), ("top", "bottom"))
        assert any(a[start] >= b[end] for a, b in (pair, pair[::-1]) for start, end in sides), pair


def sign_in(page, key):
    expect(page.get_by_label("Key", exact=True)).to_be_focused()
    page.keyboard.type(f"{key}\n")


def confirm(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()


def region(page, name):
    return page.get_by_role("region", name=name)


def choose(control, name, text):
    control.set_input_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})
