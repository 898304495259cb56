// Light or dark: the system's, until the button chooses. Not a module, so that it runs before the first paint.

(() => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  // A cookie, unlike local storage, outlasts a change of port.
  const saved = () => /\bgraphkb_theme=(light|dark)/.exec(document.cookie)?.[1];

  function show(name = saved() ?? (system.matches ? "dark" : "light")) {
    document.documentElement.dataset.theme = name;
    dispatchEvent(new Event("themechange"));
  }

  system.addEventListener("change", () => show());
  addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.closest("#theme"))) return;
    const name = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    // biome-ignore lint/suspicious/noDocumentCookie: older browsers have no cookieStore
    document.cookie = `graphkb_theme=${name}; max-age=31536000; samesite=strict`;
    show(name);
  });
  show();
})();
