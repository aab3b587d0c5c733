// Keeps the lists fresh. They are replaced only when they change, so focus and selection stay put.
const live = document.getElementById("live");
let shown = null;

async function refresh() {
  const response = await fetch(`${live.dataset.url}?since=${live.dataset.since}`);
  const { html, game, since } = await response.json();
  if (game) {
    // Coming back to this page must not send the player to the same game again.
    live.dataset.since = since;
    location.assign(game);
  }
  if (!html || html === shown) return;
  const focused = live.contains(document.activeElement) && document.activeElement.id;
  live.innerHTML = shown = html;
  if (focused) document.getElementById(focused)?.focus();
}

async function poll() {
  if (!document.hidden) await refresh().catch(() => {});
  setTimeout(poll, 2000);
}

setTimeout(poll, 2000);
