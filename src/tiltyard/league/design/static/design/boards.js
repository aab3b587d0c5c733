// Keeps every small board on the page moving, with one request for them all.
"use strict";

(() => {
  const EVERY_MS = 1500;

  function draw(tile, { drawing, state, over }) {
    if (drawing) Tiltyard.drawBoard(tile.querySelector(".board"), drawing, tile.dataset.title);
    const badge = tile.querySelector(".badge");
    badge.textContent = state;
    badge.classList.toggle("live", state === "Playing");
    if (over) delete tile.dataset.game;
  }

  async function update() {
    const tiles = [...document.querySelectorAll(".live-board[data-game]")];
    if (!tiles.length || document.hidden) return;
    const response = await fetch(`/games/boards?ids=${tiles.map((tile) => tile.dataset.game)}`);
    const games = await response.json();
    for (const tile of tiles) draw(tile, games[tile.dataset.game] ?? { state: "Over", over: true });
  }

  // A failed request is simply made again.
  const repeat = () => update().catch(() => {}).then(() => setTimeout(repeat, EVERY_MS));
  repeat();
})();
