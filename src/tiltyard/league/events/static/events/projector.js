// The projector's countdown, by the server's clock, and what keeps its screen on.
"use strict";

(() => {
  let aheadMs = 0;
  let stamp = null;

  function format(ms) {
    const seconds = Math.max(0, Math.ceil(ms / 1000));
    const [days, hours] = [Math.floor(seconds / 86400), Math.floor(seconds / 3600) % 24];
    const rest = [Math.floor(seconds / 60) % 60, seconds % 60].map((part) => String(part).padStart(2, "0")).join(":");
    return days ? `${days} d ${hours} h` : hours ? `${hours}:${rest}` : rest;
  }

  function tick() {
    const shown = document.querySelector("[data-until]");
    if (!shown) return;
    if (shown.dataset.now !== stamp) {
      stamp = shown.dataset.now;
      const measured = Date.parse(stamp) - Date.now();
      // Following every answer's delay would make the seconds stutter.
      if (Math.abs(measured - aheadMs) > 1500) aheadMs = measured;
    }
    shown.textContent = format(Date.parse(shown.dataset.until) - Date.now() - aheadMs);
  }

  // A browser may refuse, and lets go whenever the tab is hidden.
  const stayAwake = () => navigator.wakeLock?.request().catch(() => {});

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-full-screen]")) document.documentElement.requestFullscreen();
  });
  document.addEventListener("visibilitychange", stayAwake);
  document.addEventListener("refreshed", tick);
  setInterval(tick, 250);
  stayAwake();
  tick();
})();
