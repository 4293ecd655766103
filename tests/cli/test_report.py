"""The HTML report, in headless Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright
from support import TOY_FAMILY, mmagen, program, written

HOSTILE = '</script><img src=x onerror="document.title=1"><!--'


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    defs = written(folder / "toy.yaml", f"{TOY_FAMILY}manual: '{HOSTILE}'\n")
    assert mmagen("report", "-o", folder / "report.html", "--defs", defs).status == 0
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, address):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda it: it.url.startswith(address) or trouble.append(it.url))
    page.goto(address)
    yield page
    page.close()
    assert not trouble


@pytest.mark.parametrize(("target", "ptx"), [("sm_75", "6.4"), ("sm_75", ""), ("", "6.1")])
def test_filters_agree_with_the_catalog(page, catalog, target, ptx):
    page.select_option("[name=target]", target)
    page.select_option("[name=ptx]", ptx)
    count = len(catalog.filter(target=target or None, ptx=ptx or None))
    expect(page.locator("#count")).to_contain_text(f"{count} of ")


def test_the_matrix_shows_where_a_form_exists(page):
    page.fill("[name=q]", "MMA m16n8k128 mxf4nvf4 ue4m3")
    names = page.locator("thead th").all_text_contents()[1:]
    cells = dict(zip(names, page.locator("tbody td").all_text_contents(), strict=True))
    assert {name: text for name, text in cells.items() if text != "·"} == {
        "sm_120a": "8.7",
        "sm_121a": "8.8",
    }


def test_the_keyboard_reaches_a_detail_view_with_a_link_of_its_own(page):
    page.keyboard.press("/")
    page.keyboard.type("row.col m16n8k8 bf16")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("stock LLVM 22 emits it on sm_75")
    link = page.url
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("tbody a")).to_be_focused()
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#title")).to_have_text(
        "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32"
    )


def test_rows_are_built_as_they_are_needed(page):
    expect(page.locator("tbody tr")).to_have_count(150)
    page.locator("tbody a").last.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("tbody a").nth(150)).to_be_focused()


def test_a_range_of_sizes_is_one_row_until_the_search_picks_one(page):
    name = "wgmma.mma_async.sync.aligned.m64n{}k8.f32.tf32.tf32+a_registers"
    page.fill("[name=q]", "wgmma k8.f32.tf32 a_registers")
    expect(page.locator("tbody a")).to_have_text([name.format("{8..256/8}")])
    page.click("tbody a")
    page.click("dialog >> text=m64n24k8")
    expect(page.locator("#title")).to_have_text(name.format(24))
    page.keyboard.press("Escape")
    page.fill("[name=q]", "m64n64k8 a_registers")
    expect(page.locator("tbody a")).to_have_text([name.format(64)])


def test_a_target_brings_its_vendor_and_a_form_its_layouts(page, everything):
    page.select_option("[name=target]", "gfx90a/w64")
    expect(page.locator("#count")).to_have_text("27 of 439 forms")
    page.click("text=v_mfma_f32_16x16x4f32")
    drawn = page.locator("figure").first.locator(".box").all_text_contents()
    layout = everything["v_mfma_f32_16x16x4f32"].layout("d")
    places = [layout.at(row, col)[0] for row in range(16) for col in range(16)]
    assert drawn == [f"{each.lane} r{each.register}" for each in places]


def test_a_users_text_stays_text(page, address):
    page.goto(f"{address}#form=toy.m8n8.f16")
    expect(page.locator("dialog")).to_contain_text(HOSTILE)
    assert page.locator("img").count() == 0


def test_dark_mode(page):
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
