from browser_support import browser, show

__all__ = ["browser", "show"]
