// Follows a running game's event stream, and feeds its moves to the viewer.
"use strict";

(() => {
  const TICK_MS = 100;
  const RETRY_MS = 500;
  const MOST_RETRIES = 5;
  const find = (selector) => document.querySelector(selector);
  let following = null;
  let viewer = Tiltyard.viewerAt(find(".viewer"));
  let focusedAction = null;

  class LiveGame {
    constructor({ stream, last_event, at_ms, now_ms, stages }) {
      Object.assign(this, { stream, lastEvent: last_event, stages });
      this.viewer = Tiltyard.viewerAt(find(".viewer"));
      this.hello({ now_ms });
      if (at_ms) this.runClockFrom(at_ms);
      this.ticker = setInterval(() => this.viewer.drawClocks(), TICK_MS);
    }

    connect() {
      this.disconnect();
      const source = (this.source = new EventSource(`${this.stream}?after=${this.lastEvent}`));
      for (const kind of ["hello", "waiting", "loading", "started", "move", "paused", "resumed", "failure", "replay", "ended"]) {
        source.addEventListener(kind, ({ data, lastEventId }) => {
          this.lastEvent = Math.max(this.lastEvent, Number(lastEventId));
          this[kind](JSON.parse(data));
        });
      }
      // The browser would give up after an error page, such as a proxy's while the site restarts.
      source.onerror = () => {
        this.disconnect();
        Refresh.warn("lost");
        // If the stream stays shut, the page itself says whether the game is still there.
        const next = this.failures < MOST_RETRIES ? () => this.connect() : redraw;
        this.retry = setTimeout(next, RETRY_MS * 2 ** this.failures++ * (0.5 + Math.random()));
      };
    }

    disconnect() {
      clearTimeout(this.retry);
      this.source?.close();
    }

    close() {
      this.disconnect();
      clearInterval(this.ticker);
      this.viewer.runningSince = null;
    }

    // Clocks run by the server's time, since this computer's may be wrong.
    runClockFrom(serverMs) {
      this.viewer.runningSince = serverMs - this.serverLead;
    }

    say(text) {
      this.viewer.find(".outcome").textContent = text;
    }

    hello({ now_ms }) {
      this.failures = 0;
      this.serverLead = now_ms - performance.now();
      Refresh.warn();
    }

    waiting({ reason }) {
      this.say(reason ?? this.stages.waiting);
    }

    loading() {
      this.say(this.stages.loading);
    }

    started({ clocks_ms, at_ms, turn, drawings }) {
      this.viewer.data.start = { turn, drawings };
      this.viewer.show(this.viewer.ply);
      this.say("");
      this.viewer.data.start_clocks_ms = clocks_ms;
      this.runClockFrom(at_ms);
    }

    move(move) {
      if (move.ply !== this.viewer.frames.length + 1) return redraw();
      this.runClockFrom(move.at_ms);
      // A failure belongs beside the move that was played in its place.
      this.viewer.add({ ...move, panels: this.viewer.data.closing_panels.splice(0) });
    }

    paused() {
      this.say(this.stages.paused);
      this.viewer.runningSince = null;
    }

    resumed({ at_ms }) {
      this.say("");
      this.runClockFrom(at_ms);
    }

    failure({ colour, reason, output }) {
      const panels = this.viewer.data.closing_panels;
      panels.push({ title: `${this.viewer.data.seats[colour]} failed`, text: reason, tone: "bad" });
      if (output) panels.push({ title: "Last output", text: output, code: true });
    }

    replay() {
      redraw();
    }

    ended() {
      redraw();
    }
  }

  function follow() {
    following = find("#live") && new LiveGame(JSON.parse(find("#live").textContent));
    if (!document.hidden) following?.connect();
  }

  // The server draws the result, ratings, graph and buttons.
  async function redraw() {
    following?.close();
    following = null;
    if ((await Refresh.now()) === "gone") find(".outcome").textContent = "This game is over, and was not kept.";
  }

  // The reader keeps their side and their place.
  document.addEventListener("refreshed", () => {
    const old = viewer;
    viewer = Tiltyard.viewerAt(find(".viewer"));
    if (viewer !== old) {
      if (viewer.root.classList.contains("flipped") !== old.root.classList.contains("flipped")) viewer.act("flip");
      if (viewer.perspective && old.perspective) viewer.perspective.value = old.perspective.value;
      viewer.show(viewer.ply);
      if (old.ply < old.frames.length) viewer.jump(old.ply);
      if (document.activeElement === document.body) viewer.find(`[data-action=${focusedAction}]`)?.focus({ preventScroll: true });
    }
    following?.close();
    follow();
  });
  document.addEventListener("focusin", ({ target }) => (focusedAction = target.dataset.action));

  // A browser has six connections to a site, so a tab that nobody sees gives its own back.
  document.addEventListener("visibilitychange", () => (document.hidden ? following?.disconnect() : following?.connect()));
  follow();
})();
