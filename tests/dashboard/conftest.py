from browser_support import browser
from dashboard_page_support import visit

__all__ = ["browser", "visit"]
