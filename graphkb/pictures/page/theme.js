// Light or dark: the system's, until the address, the embedding page or the button chooses.
"use strict";
const theme = (() => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = null;

  function choose(name) {
    chosen = ["light", "dark"].includes(name) ? name : null;
    document.documentElement.dataset.theme = chosen ?? (system.matches ? "dark" : "light");
    dispatchEvent(new Event("themechange"));
  }

  const named = (part) => new URLSearchParams(part.slice(1)).get("theme");
  const followAddress = () => choose(named(location.hash) ?? named(location.search));
  system.addEventListener("change", () => choose(chosen));
  addEventListener("hashchange", followAddress);
  addEventListener("message", ({ source, data }) => {
    if (source === parent && data?.type === "graphkb:theme") choose(data.theme);
  });
  followAddress();

  return { toggle: () => choose(document.documentElement.dataset.theme === "dark" ? "light" : "dark") };
})();
