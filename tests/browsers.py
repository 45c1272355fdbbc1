"""Fixtures for headless Chromium."""

import shutil
from collections.abc import Iterator
from typing import Any

import pytest
from playwright.sync_api import Browser, BrowserContext, Error, expect, sync_playwright

LAPTOP = {"viewport": {"width": 1366, "height": 650}}
PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium") or pytest.fail("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def device() -> dict[str, Any]:
    """Tests put another in its place by parametrizing it."""
    return LAPTOP


@pytest.fixture
def window(browser: Browser, device: dict[str, Any]) -> Iterator[BrowserContext]:
    """Its tabs share their connections, as a user's do. No script in them may fail."""
    errors: list[Error] = []
    with browser.new_context(**device) as context:
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        yield context
    assert errors == []
