"""What a person does and sees in a browser."""

from playwright.sync_api import expect


def card(page, text):
    return page.locator("article").filter(has=page.locator(".after", has_text=text))


def click(within, name):
    within.locator("button, summary").filter(has_text=name).filter(visible=True).first.click()


def told(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def waiting(page, count):
    expect(page.locator("article")).to_have_count(count)


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)
