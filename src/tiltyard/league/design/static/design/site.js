// What every page does: the theme switch, local times, and the data-confirm, data-copy, data-enter and data-submit attributes.
"use strict";

(() => {
  const root = document.documentElement;

  // A browser that blocks storage throws at the first touch of it.
  function withStorage(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  function switchTheme() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    withStorage((storage) => storage.setItem("theme", root.dataset.theme));
  }

  async function copy(button) {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  }

  function localiseTimes() {
    const format = new Intl.DateTimeFormat("en-GB", {
      day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
    });
    for (const time of document.querySelectorAll("time[datetime]:not([title])")) {
      time.title = format.format(new Date(time.dateTime));
      if ("local" in time.dataset) time.textContent = time.title;
    }
  }

  const chosen = withStorage((storage) => storage.getItem("theme"));
  if (chosen) root.dataset.theme = chosen;

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-theme-switch]")) switchTheme();
    if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
  });
  document.addEventListener("change", ({ target }) => target.matches("[data-submit]") && target.form.requestSubmit());
  // Enter presses a form's first button, unless the field names another.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("[data-enter]")) return;
    event.preventDefault();
    document.getElementById(event.target.dataset.enter).click();
  });
  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });
  document.addEventListener("DOMContentLoaded", localiseTimes);
  document.addEventListener("refreshed", localiseTimes);
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.verb !== "get") detail.headers["X-CSRFToken"] = document.querySelector("[name=csrfmiddlewaretoken]")?.value;
  });
})();
