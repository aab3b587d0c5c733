// The replay viewer. replay.py writes its HTML and data; the site's live.js feeds it moves.
// Names, notes and output are entrants' text, so everything goes in as text and never as HTML.
"use strict";

const Tiltyard = (() => {
  const FILES = "abcdefgh";
  const AUTOPLAY_MS = 700;
  const LOW_CLOCK_MS = 10_000;
  const LONGEST_FACT = 40;
  const MARKS = { "?!": "inaccuracy", "?": "mistake", "??": "blunder" };
  const NOTE_FORMATS = { estimate: { style: "percent" } };
  const KEYS = { ArrowLeft: "previous", ArrowRight: "next", Home: "first", End: "last", k: "previous", j: "next", f: "flip", p: "play" };

  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
  }

  function svg([tag, attributes, content = ""]) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...(Array.isArray(content) ? content.map(svg) : [content]));
    return made;
  }

  const coordinates = (square) => [FILES.indexOf(square[0]), 8 - square[1]];
  const distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);
  const placeOf = (node) => [1, 2].map((index) => Number(node.classList[index].slice(1)));
  const put = (node, kind, [x, y]) => Object.assign(node, { className: `${kind} x${x} y${y}` });

  function drawGround(board, { size: [width, height], ground }) {
    const key = JSON.stringify(ground);
    if (board.ground === key) return;
    board.className = `board cols${width} rows${height}${board.classList.contains("flipped") ? " flipped" : ""}`;
    board.replaceChildren(svg(["svg", { viewBox: `0 0 ${width} ${height}` }, ground]));
    Object.assign(board, { ground: key, role: "img" });
  }

  // Puts painter.py's drawing in place. A piece that is wanted elsewhere slides to the nearest such cell.
  function drawBoard(board, { view, look, grid, marks = [] }, title) {
    if (!grid) {
      Object.assign(board, { className: "board plain", ground: null, role: null, ariaLabel: null });
      return board.replaceChildren(element("pre", "", view));
    }
    drawGround(board, look);
    board.ariaLabel = `${title} position ${view}`;
    const sprites = new Map(look.sprites.map(([cell, kind, shapes]) => [cell, { kind, shapes, key: JSON.stringify([kind, shapes]) }]));
    const wanted = new Map();
    grid.forEach((row, y) => [...row].forEach((cell, x) => sprites.has(cell) && wanted.set(`${x},${y}`, sprites.get(cell))));
    const stays = (node) => node.key && wanted.get(`${placeOf(node)}`)?.key === node.key && wanted.delete(`${placeOf(node)}`);
    const spare = [...board.querySelectorAll("i")].filter((node) => !stays(node));
    for (const [cell, { kind, shapes, key }] of wanted) {
      const place = cell.split(",");
      const [nearest] = spare
        .filter((node) => node.key === key)
        .sort((one, other) => distance(placeOf(one), place) - distance(placeOf(other), place));
      if (nearest) spare.splice(spare.indexOf(nearest), 1);
      const node = put(nearest ?? board.appendChild(Object.assign(element("i"), { key })), kind, place);
      if (!nearest && shapes.length) node.append(svg(["svg", { viewBox: "-.5 -.5 1 1" }, shapes]));
    }
    for (const node of spare) node.remove();
    board.firstChild.after(...marks.map(([y, x]) => put(element("i"), "last", [x, y])));
  }

  function drawCheck(board, { san, turn }) {
    const king = /[+#]$/.test(san) && board.querySelector(`.${turn[0]}K`);
    if (king) board.firstChild.after(put(element("i"), "check", placeOf(king)));
  }

  function drawArrow(path, uci) {
    if (!uci) return path.removeAttribute("d");
    const [[x, y], [toX, toY]] = [coordinates(uci), coordinates(uci.slice(2))];
    const tip = distance([x, y], [toX, toY]);
    const neck = tip - 0.4;
    path.setAttribute("d", `M.15 -.08H${neck}V-.24L${tip} 0L${neck} .24V.08H.15z`);
    path.setAttribute("transform", `translate(${x + 0.5} ${y + 0.5}) rotate(${(Math.atan2(toY - y, toX - x) * 180) / Math.PI})`);
  }

  function clockText(ms) {
    const left = Math.max(0, ms);
    const seconds = Math.floor(left / 1000);
    const text = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    return left < LOW_CLOCK_MS ? `${text}.${Math.floor((left % 1000) / 100)}` : text;
  }

  const durationText = (ms) => (ms < 1 ? "<1 ms" : ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
  const labelOf = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

  // The notes that are worth seeing for every move at once, such as "145K · 51%".
  function glanceText({ simulations, estimate } = {}) {
    const parts = [simulations?.toLocaleString("en", { notation: "compact" }), estimate?.toLocaleString("en", NOTE_FORMATS.estimate)];
    return parts.filter(Boolean).join(" · ");
  }

  function panel({ title, text, code, folded, tone }, content = [element(code ? "pre" : "p", "", text)]) {
    return Object.assign(element("details", `panel ${tone ?? ""}`, element("summary", "", title), ...content), { open: !folded });
  }

  function notePanels(notes, nested = false) {
    const facts = element("dl", "facts");
    const panels = [];
    for (const [key, value] of Object.entries(notes)) {
      const title = Array.isArray(notes) ? String(Number(key) + 1) : labelOf(key);
      if (value === null || value === "") continue;
      if (typeof value === "object") panels.push(panel({ title, folded: !nested }, notePanels(value, true)));
      else if (String(value).length > LONGEST_FACT) panels.push(panel({ title, text: value, code: nested }));
      else facts.append(element("dt", "", title), element("dd", "", value.toLocaleString("en", NOTE_FORMATS[key])));
    }
    return facts.children.length ? [facts, ...panels] : panels;
  }

  class Viewer {
    constructor(root) {
      this.root = root;
      this.data = JSON.parse(this.find("script").textContent);
      this.frames = [];
      this.buttons = [];
      this.perspective = this.find(".perspective");
      this.perspective?.addEventListener("change", () => this.show(this.ply));
      // Set while a clock runs: when the last move was made, by performance.now().
      this.runningSince = null;
      for (const frame of this.data.frames) this.list(frame);
      root.addEventListener("click", (event) => this.clicked(event));
      this.show(this.data.ply);
    }

    find(selector) {
      return this.root.querySelector(selector);
    }

    positionAt(ply) {
      return this.frames[ply - 1] ?? this.data.start;
    }

    list(frame) {
      const [mover, previous] = [frame.colour, this.frames.at(-1)];
      const sharesRow = previous?.colour === "white" && mover === "black";
      frame.number = previous ? previous.number + !sharesRow : this.data.first_number;
      // A drawing comes without its look when that has not changed.
      frame.drawings.forEach((drawing, index) => (drawing.look ??= this.positionAt(this.frames.length).drawings[index]?.look));
      const ply = this.frames.push(frame);
      const button = element("button", `${mover} ${MARKS[frame.mark] ?? ""}`, frame.san + (frame.mark ?? ""));
      Object.assign(button, { type: "button", tabIndex: -1 }).dataset.ply = ply;
      if (frame.substituted) button.append(Object.assign(element("span", "badge bad", "sub"), { title: "Substituted move" }));
      if (frame.output) button.append(Object.assign(element("span", "has-output"), { title: "Printed output" }));
      if (glanceText(frame.notes)) button.append(element("span", "glance", glanceText(frame.notes)));
      if (frame.output || frame.panels?.length || Object.keys(frame.notes ?? {}).length) this.root.classList.add("annotated");
      if (!sharesRow) this.find(".moves").append(element("span", "", frame.number));
      this.find(".moves").append(button);
      this.buttons.push(button);
    }

    // Someone who has stepped back to study a move is left there.
    add(frame) {
      const following = this.ply === this.frames.length;
      this.list(frame);
      if (following) this.show(this.frames.length);
      else this.drawControls();
    }

    show(ply) {
      this.buttons[this.ply - 1]?.removeAttribute("aria-current");
      this.ply = Math.max(0, Math.min(ply, this.frames.length));
      const frame = this.frames[this.ply - 1];
      const [board, moves, button] = [this.find(".board"), this.find(".moves"), this.buttons[this.ply - 1]];
      const { drawings } = this.positionAt(this.ply);
      const drawing = drawings[this.perspective?.value] ?? drawings[0];
      drawBoard(board, drawing, this.data.title);
      if (frame && this.data.flips) drawCheck(board, frame);
      this.find(".caption").textContent = drawing.caption ?? "";
      drawArrow(this.find(".arrow path"), frame?.arrow);
      this.drawClocks();
      this.drawPanels(frame);
      this.drawControls();
      this.drawCursors();
      button?.setAttribute("aria-current", "step");
      moves.scrollTop = button ? button.offsetTop - moves.clientHeight / 2 : 0;
    }

    drawClocks() {
      const { turn } = this.positionAt(this.ply);
      const running = this.runningSince !== null && this.ply === this.frames.length;
      for (const colour of ["white", "black"]) {
        const lastMove = this.frames.findLast((frame, index) => index < this.ply && frame.colour === colour);
        const stored = lastMove ? lastMove.clock_ms : this.data.start_clocks_ms[colour];
        const ticking = running && colour === turn;
        const left = stored - (ticking ? performance.now() - this.runningSince : 0);
        const clock = this.find(`.seat.${colour} .clock`);
        clock.hidden = stored === null || stored === undefined;
        clock.textContent = clock.hidden ? "" : clockText(left);
        clock.classList.toggle("running", ticking);
        clock.classList.toggle("low", left < LOW_CLOCK_MS);
      }
    }

    drawPanels(frame) {
      const dots = frame?.colour === "white" ? "." : "…";
      const title = frame ? `${frame.number}${dots} ${frame.san}` : "Start position";
      const shown = [element("header", "", element("strong", "", title), frame ? durationText(frame.ms) : "")];
      if (frame?.substituted) {
        shown.push(panel({ title: "Substituted move", text: "The agent gave no legal move in time, so a random one was played for it.", tone: "warn" }));
      }
      shown.push(...(frame ? (frame.panels ?? []) : this.data.opening_panels).map((given) => panel(given)));
      shown.push(...notePanels(frame?.notes ?? {}));
      if (frame?.output) shown.push(panel({ title: "Output", text: frame.output, code: true }));
      if (this.ply === this.frames.length) shown.push(...this.data.closing_panels.map((given) => panel(given)));
      this.find(".panels").replaceChildren(...shown);
      // Once there is room for panels it stays, so that the move list does not jump at every step.
      if (shown.length > 1) this.root.classList.add("annotated");
      this.find(".announcer").textContent = title;
    }

    drawControls() {
      for (const action of ["first", "previous"]) this.find(`[data-action=${action}]`).ariaDisabled = this.ply === 0;
      for (const action of ["next", "last"]) this.find(`[data-action=${action}]`).ariaDisabled = this.ply === this.frames.length;
      this.find("[data-action=play]").ariaPressed = Boolean(this.autoplay);
    }

    drawCursors() {
      for (const graph of this.root.querySelectorAll("svg[data-plies]")) {
        const cursor = graph.querySelector(".cursor") ?? graph.appendChild(document.createElementNS(graph.namespaceURI, "line"));
        const x = `${Math.min(100, (100 * this.ply) / graph.dataset.plies)}%`;
        for (const [name, value] of Object.entries({ class: "cursor", x1: x, x2: x, y2: "100%" })) cursor.setAttribute(name, value);
      }
    }

    clicked({ target, clientX }) {
      active = this;
      const [button, graph] = [target.closest("button"), target.closest("svg[data-plies]")];
      if (button?.dataset.action) this.act(button.dataset.action);
      else if (button?.dataset.ply) this.jump(Number(button.dataset.ply));
      else if (graph) {
        const { left, width } = graph.getBoundingClientRect();
        this.jump(Math.round((graph.dataset.plies * (clientX - left)) / width));
      }
    }

    act(action) {
      if (action === "flip" && !this.data.flips) return;
      if (action === "flip") this.find(".board").classList.toggle("flipped", this.root.classList.toggle("flipped"));
      else if (action === "play") this.play();
      else this.jump({ first: 0, previous: this.ply - 1, next: this.ply + 1, last: this.frames.length }[action]);
    }

    jump(ply) {
      this.autoplay = clearInterval(this.autoplay);
      this.show(ply);
    }

    play() {
      if (this.autoplay) return this.jump(this.ply);
      const step = () => (this.ply + 1 < this.frames.length ? this.show(this.ply + 1) : this.jump(this.ply + 1));
      this.autoplay = setInterval(step, AUTOPLAY_MS);
      this.show(this.ply === this.frames.length ? 0 : this.ply + 1);
    }
  }

  // A report may hold hundreds of games, so each viewer starts when it is first seen.
  const started = new Map();
  const onScreen = new Set();
  let active = null;

  function viewerAt(root) {
    if (!started.has(root)) {
      started.set(root, new Viewer(root));
      watcher.observe(root);
    }
    return started.get(root);
  }

  const watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) onScreen.add(viewerAt(target));
      else onScreen.delete(started.get(target));
    }
  });
  for (const root of document.querySelectorAll(".viewer")) watcher.observe(root);

  document.addEventListener("keydown", (event) => {
    const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
    const focused = started.get(event.target.closest(".viewer"));
    const viewer = [focused, active, ...onScreen].find((candidate) => onScreen.has(candidate));
    if (!viewer) return;
    event.preventDefault();
    viewer.act(action);
  });

  // A link such as <a href="#game-3" data-ply="41"> opens that move in the viewer inside #game-3.
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("a[data-ply]");
    const root = link && document.getElementById(link.hash.slice(1))?.querySelector(".viewer");
    if (!root) return;
    root.closest("details")?.setAttribute("open", "");
    active = viewerAt(root);
    active.jump(Number(link.dataset.ply));
  });

  return { viewerAt, drawBoard };
})();
